"""The package does the main job away from the checkout, with only what it declares."""

import csv
import re
import shutil
import subprocess
import sys

import pytest

from tests.manual import CHECKOUT, documented
from tests.system.pages import follow, press, sees, sign_in
from tests.system.server import Server


def run(*command, folder=None):
    subprocess.run(command, cwd=folder, check=True)


def wheel(source):
    run(sys.executable, "-m", "build", source)  # by way of the source distribution
    return next((source / "dist").glob("*.whl"))


def git_url(source):
    run("git", "init", "--quiet", folder=source)
    run("git", "add", ".", folder=source)
    run("git", "-c", "user.name=Test", "-c", "user.email=test@fairmark.example", "commit", "-qm", "Test", folder=source)
    return f"git+{source.as_uri()}"


def pip(environment, *arguments, folder=None):
    run(sys.executable, "-m", "pip", "--quiet", "--python", environment / "bin/python", *arguments, folder=folder)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Has only what the documented command installs, at the versions that are tested."""
    folder = tmp_path_factory.mktemp("installed")
    source, environment, pins = source_copy(folder), folder / "environment", folder / "pins.txt"
    pins.write_text(
        "\n".join(re.findall(r"^(\S+==.*) \\$", (CHECKOUT / "requirements/base.txt").read_text(), re.MULTILINE))
    )
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    [command] = documented(r"pip install \.$")
    pip(environment, *command.split()[1:], "--no-compile", "--constraint", pins, folder=source)
    shutil.rmtree(source)
    yield environment
    shutil.rmtree(environment)


def source_copy(folder):
    ignored = shutil.ignore_patterns(".git", ".venv", ".*_cache", "data", "dist", "node_modules", "__pycache__")
    return shutil.copytree(CHECKOUT, folder / "source", ignore=ignored)


def installed_in(folder):
    """The package's files, with what declares its dependencies and its command."""
    paths = [*folder.glob("fairmark/**/*"), *folder.glob("fairmark-*/METADATA"), *folder.glob("fairmark-*/entry_*")]
    return {path.relative_to(folder): path.read_bytes() for path in paths if path.is_file() and path.suffix != ".pyc"}


@pytest.mark.parametrize("package", [wheel, git_url])
def test_every_way_of_installing_gives_the_same_package(package, environment, tmp_path):
    pip(
        environment,
        "install",
        "--no-deps",
        "--no-compile",
        "--target",
        tmp_path / "own",
        package(source_copy(tmp_path)),
    )
    [packages] = environment.glob("lib/*/site-packages")
    assert installed_in(tmp_path / "own") == installed_in(packages) != {}


def test_installed_package_does_the_main_job(environment, tmp_path, new_page):
    # The first process compiles what it imports, for the others.
    with Server(tmp_path, environment / "bin/fairmark", PYTHONDONTWRITEBYTECODE="") as server:
        demo = server.demo(6)
        server.start()
        staff, assignment = demo["instructor"], f"assignments/{demo['assignments']['reviewing']}"
        for student in demo["students"]:
            while review := server.call(student, f"{assignment}/next-review/", {}):
                server.call(student, f"reviews/{review['id']}/submit/", {"grade": 8, "comment": "Fine"})
        assert (
            server.wait_for_run(staff, server.call(staff, f"{assignment}/runs/", {"method": "mean"}))["state"] == "done"
        )
        rows = csv.DictReader(server.call(staff, f"{assignment}/grades.csv").splitlines())
        assert [row["final_grade"] for row in rows] == ["8.50"] * 6

        without_torch = server.wait_for_run(staff, server.call(staff, f"{assignment}/runs/", {"method": "sabtxt-bert"}))
        assert without_torch["state"] == "failed"
        assert "bert extra" in without_torch["error"]

        page = sign_in(new_page(), f"{server.url}/{assignment}/", staff)
        press(page, "Close reviewing now")
        follow(page, "Publish")
        sees(page, "Computed with Calibrated")
        press(page, "Publish grades")
        sees(sign_in(new_page(), f"{server.url}/{assignment}/", demo["students"][0]), "Your grade")
