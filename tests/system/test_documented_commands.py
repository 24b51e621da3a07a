"""The commands in the pages' code blocks, run as written, on invented files and beside a running site."""

import csv
import json
import os
import re
import subprocess

import pytest

from tests.mailbox import Mailbox
from tests.manual import CHECKOUT, RUN_AS_WRITTEN, blocks, documented, taken_by_tests
from tests.services import free_port, program, wait_for
from tests.system.server import FAIRMARK, Server

WORKS = range(24)
FILES = {
    "reviews.csv": "submission,reviewer,grade\n"
    + "".join(f"s{n},r{(n + step) % len(WORKS)},{n % 8 + step % 3}\n" for n in WORKS for step in (1, 2, 3)),
    "staff.csv": "submission,grade\n" + "".join(f"s{n},{n % 8 + 1}\n" for n in WORKS),
    "class.csv": "Name,Email\nAda Invented,ada@uni.example\n",
}
# A restore needs a site that is stopped, and curl would not fail on an error's answer.
PRELUDE = """
set -eo pipefail
fairmark() {
  if [ "$1" = restore ]; then FAIRMARK_DATA_DIR=$PWD/restored command fairmark "$@"; else command fairmark "$@"; fi
}
curl() { command curl --fail --silent --show-error "$@"; }
"""


def ours(block):
    return [one for one in block.commands if re.match(RUN_AS_WRITTEN, one) and one not in taken_by_tests()]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    [command], port = documented("fairmark serve$"), free_port()
    with Mailbox() as mailbox:
        addresses = {
            "FAIRMARK_URL": f"http://127.0.0.1:{port}",
            "FAIRMARK_MAIL_URL": f"smtp://127.0.0.1:{mailbox.port}",
        }
        with Server(tmp_path_factory.mktemp("site"), DATABASE_URL="", **addresses) as server:
            server.mailbox, server.token = mailbox, server.demo(2)["instructor"]["token"]
            yield server.launch(*command.split()[1:], "--port", str(port)).await_web()


def test_new_site_is_ready(site):
    wait_for(lambda: not site.failing())
    assert f"{site.url}/setup/" in site.printed


@pytest.mark.parametrize("block", list(filter(ours, blocks())), ids=str)
def test_block_runs_as_written(block, site, tmp_path):
    script = "\n".join(ours(block)).replace("http://127.0.0.1:8000", site.url)
    assert all(address.startswith(site.url) for address in re.findall(r"https?://\S+", script))
    if "curl" in script:
        program("curl", "curl")
    files = dict(FILES)
    if block.output:
        files["reviews.csv"] = next(other.text for other in blocks([block.page]) if other.language == "csv")
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    (tmp_path / "docs").symlink_to(CHECKOUT / "docs")
    path = os.pathsep.join([str(FAIRMARK.parent), os.environ["PATH"]])
    environment = site.environment | {"PATH": path, "TOKEN": site.token, "no_proxy": "*"}

    done = subprocess.run(
        ["bash", "-c", PRELUDE + script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert block.output in (None, done.stdout)
    for word, check in CHECKS.items():
        if word in script:
            check(done.stdout, site, tmp_path)


def link_is_printed(printed, site, folder):
    assert re.search(rf"^{site.url}/reset/\S+$", printed, re.MULTILINE)


def mail_arrives(printed, site, folder):
    assert [mail.to for mail in site.mailbox.take()] == ["you@uni.example"]


def whole_assignment_is_graded(printed, site, folder):
    rows = {row["login"]: row for row in csv.DictReader(printed.splitlines())}
    students = json.loads((folder / "demo.json").read_text())["students"]
    first, *others, last = (rows[student["login"]] for student in students)
    assert (first["consensus"], last["status"], last["final_grade"]) == ("3.00", "excused", "")
    assert [float(row["consensus"]) for row in others] == pytest.approx([4, 6, 8, 10, 2, 4], abs=1)
    # Allocation is random and moves the grades a little, so each is checked against the script's curve and letters.
    for row in others:
        crowd, final = float(row["crowd_grade"]), float(row["final_grade"])
        assert final == pytest.approx(12 * crowd if crowd < 5 else 20 + 8 * crowd, abs=0.1)
        assert row["letter"] == ("A" if final >= 85 else "B" if final >= 70 else "C" if final >= 50 else "F")


def class_list_is_read(printed, site, folder):
    assert [row["email"] for row in csv.DictReader(printed.splitlines())] == ["ada@uni.example"]


CHECKS = {
    "sign_in_link": link_is_printed,
    "sendtestemail": mail_arrives,
    "whole_assignment.py": whole_assignment_is_graded,
    "roster check": class_list_is_read,
}


def test_each_check_still_has_its_command():
    commands = "\n".join(command for block in blocks() for command in ours(block))
    assert [word for word in CHECKS if word not in commands] == []
