"""Times every command, each in a new process, for `pages.py`."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from benchmarks.pages_stopwatch import Kind
from fairmark.cli import main
from tests.services import wait_for

FAIRMARK = [Path(sys.executable).with_name("fairmark")]


def commands_time(watch, students, folder: Path, spare_url):
    """`spare_url` is an empty database, for the commands that fill one."""
    spare = {"FAIRMARK_DATA_DIR": str(folder / "spare"), "DATABASE_URL": spare_url}
    runs = {
        "aggregate": ("reviews.csv --staff staff.csv", {}),
        "evaluate": ("reviews.csv --staff staff.csv --method calibrated --folds 2", {}),
        "reproduce": ("crowdgrader --runs 1", {}),
        "roster": ("check class.csv", {}),
        "manage": ("check", {}),
        "backup": ("site.backup", {}),
        "restore": ("site.backup", spare),
        "demo": (f"--students {students}", spare),
    }
    if missed := set(main.list_commands(None)) - runs.keys() - {"serve", "alive"}:
        watch.faults.append(f"Nothing runs fairmark {', '.join(missed)}. Add it to benchmarks/pages_commands.py.")

    def run(name, arguments, settings, check=True):
        command = [*FAIRMARK, name, *arguments.split()]
        done = subprocess.run(command, cwd=folder, env=os.environ | settings, capture_output=True, text=True)
        if check and done.returncode:
            watch.faults.append(f"fairmark {name} failed: {done.stderr}")
        return not done.returncode

    for name, (arguments, settings) in runs.items():
        if watch.wants(f"fairmark {name}"):
            with _noted(watch, name, watch.clock):
                run(name, arguments, settings)
    if watch.wants("fairmark serve"):
        with _serving(watch):
            wait_for(lambda: run("alive", "web worker grader", {}, check=False))
            with _noted(watch, "alive", watch.clock):
                run("alive", "web", {})


@contextmanager
def _noted(watch, name, clock):
    start = clock()
    yield
    watch.note(f"fairmark {name}", Kind.COMMAND, clock() - start)


@contextmanager
def _serving(watch):
    """Start-up lasts until the sign-in page has been served."""
    command = [*FAIRMARK, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            with _noted(watch, "serve", time.perf_counter):
                address = next(found[1] for line in server.stdout if (found := re.search(r"is at (\S+)", line)))
                build_opener(ProxyHandler({})).open(f"{address}/sign-in/", timeout=90).close()
            yield
        finally:
            server.terminate()
