import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing
from urllib.error import HTTPError

import pytest

from tests.manual import CHECKOUT, documented
from tests.services import wait_for
from tests.system.server import Server


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, DATABASE_URL="") as server:
        yield server


def descendants(pid):
    """Commands by process id."""
    listed = subprocess.run(
        ["ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args="], capture_output=True, text=True, check=True
    )
    rows = [line.split(None, 3) for line in listed.stdout.splitlines()]
    alive = {int(child): (int(parent), command) for child, parent, state, command in rows if "Z" not in state}
    if pid is None:
        return alive
    children = {child for child, (parent, _) in alive.items() if parent == pid}
    return {child: command for child, (parent, command) in alive.items() if child in children or parent in children}


def stop_every_process(server, how):
    started = descendants(server.process.pid)
    assert all(
        any(part in command for command in started.values()) for part in ("config.web", "=worker", "=grader", " beat ")
    )
    server.process.send_signal(how)
    assert server.process.wait(60) == 0
    wait_for(lambda: not started.keys() & descendants(None).keys())


def arguments_of_make_run():
    """From its recipe. The rule that installs first is the one by which `make test` got here."""
    [command] = documented("make run$")
    recipe = rf"^{command.split()[1]}: \.venv/base\.installed\n\texec \$\(BIN\)/fairmark (.+)\n\n"
    return re.search(recipe, (CHECKOUT / "Makefile").read_text(), re.MULTILINE)[1].replace("$(PORT)", "0").split()


def test_first_run_is_safe_loads_the_demo_once_and_stops_cleanly(server):
    server.launch(*arguments_of_make_run()).await_web()
    sign_ins = re.findall(r"\S+@demo.example +password \S+", server.printed)
    assert len(sign_ins) == 3
    assert "/setup/" in server.printed
    assert server.url.startswith("http://127.0.0.1:")
    assert (server.data / "secret-key").stat().st_mode & 0o777 == 0o600
    assert server.data.stat().st_mode & 0o777 == 0o700
    assert b'type="password"' in server.fetch("/")
    with pytest.raises(HTTPError) as missing:
        server.fetch("/no-such-page/")
    assert b"There is nothing here" in missing.value.read()  # not the page that DEBUG gives
    with pytest.raises(HTTPError, match="400"):
        server.fetch("/", Host="elsewhere.example")

    key = (server.data / "secret-key").read_text()
    stop_every_process(server, signal.SIGINT)
    server.start("--demo")
    assert re.findall(r"\S+@\S+ +password \S+", server.printed) == sign_ins
    assert (server.data / "secret-key").read_text() == key
    stop_every_process(server, signal.SIGTERM)


def test_mistakes_give_one_message_and_no_traceback(server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = server.run("serve", "--port", str(taken.getsockname()[1]))
    unmade = server.run("manage", "sign_in_link", "you@uni.example")
    shutil.rmtree(server.data)
    server.data.touch()
    for finished, cause in [
        (busy, "Cannot listen"),
        (unmade, "Cannot use the database"),
        (server.run("demo"), "data directory"),
        (server.run("demo", "--students", "0"), "--students"),
    ]:
        assert finished.returncode != 0
        assert cause in finished.stderr
        assert "Traceback" not in finished.stderr


@pytest.mark.parametrize(
    "setting",
    ["FAIRMARK_URL", "DATABASE_URL", "REDIS_URL", "FAIRMARK_FILES", "FAIRMARK_WEB_PROCESSES", "FAIRMARK_LOG_LEVEL"],
)
def test_wrong_setting_is_named(tmp_path, setting):
    finished = Server(tmp_path, **{setting: "grades.uni.example"}).run("demo")
    assert finished.returncode != 0
    assert finished.stderr.startswith(f"Error: A setting is wrong: {setting}")


def test_killed_worker_is_replaced_and_the_scheduler_grades_what_closes(server):
    demo = server.demo(6)
    staff, assignment = demo["instructor"], demo["assignments"]["reviewing"]

    def graders():
        return [pid for pid, command in descendants(server.process.pid).items() if "--queues=grader" in command]

    with closing(sqlite3.connect(server.data / "fairmark.sqlite3", timeout=60, isolation_level=None)) as database:
        key = [assignment.replace("-", "")]
        database.execute("UPDATE courses_assignment SET reviews_close_at = datetime() WHERE id = ?", key)
        server.launch("serve", "--port", "0")
        [killed] = wait_for(graders)
        os.kill(killed, signal.SIGKILL)
        graded = "SELECT 1 FROM grading_run WHERE assignment_id = ? AND finished_at IS NOT NULL"
        wait_for(lambda: database.execute(graded, key).fetchone())

    assert graders() not in ([], [killed])
    assert server.await_web().call(staff, f"assignments/{assignment}/grades.csv").count("pending") == 6


def test_language_model_is_tuned_by_the_worker_and_kept_for_the_course(tmp_path, small_bert):
    with Server(tmp_path, FAIRMARK_TEXT_MODEL=small_bert) as server:
        demo = server.demo(40)
        staff = demo["instructor"]
        run = server.start("--only=web", "--only=grader").call(
            staff, f"assignments/{demo['assignments']['grading']}/runs/", {"method": "sabtxt-bert"}
        )
        ended = server.wait_for_run(staff, run)
    assert (ended["state"], ended["error"]) == ("done", "")
    assert list((server.data / "models" / demo["course"]).glob("*/*.safetensors"))
