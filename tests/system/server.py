"""A real `fairmark serve`, with its workers and scheduler, on a data directory of its own."""

import json
import os
import re
import signal
import subprocess
import sys
import textwrap
import urllib.request
from contextlib import ExitStack
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit

from tests.services import Redis, new_database, sql, wait_for

FAIRMARK = Path(sys.executable).with_name("fairmark")
_SETTINGS = ("FAIRMARK_", "DJANGO_", "AWS_", "DATABASE_URL", "REDIS_URL", "PYTHONPATH")


class Server:
    """When the tests have a DATABASE_URL and `settings` has none, `with` gives it a database there, and a Redis."""

    def __init__(self, folder, command=FAIRMARK, **settings):
        folder.mkdir(exist_ok=True)
        self.folder, self.command, self.data, self.log = folder, command, folder / "data", folder / "serve.log"
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(_SETTINGS)}
        self.environment |= {"FAIRMARK_DATA_DIR": str(self.data), **settings}
        self.process, self.services = None, ExitStack()

    def extend(self, modules):
        """Run with more code, by path. Its `extended.py` is added to the settings."""
        code = self.folder / "code"
        for name, text in modules.items():
            (code / name).parent.mkdir(parents=True, exist_ok=True)
            start = "from fairmark.config.settings import *\n" if name == "extended.py" else ""
            (code / name).write_text(start + textwrap.dedent(text))
        self.environment |= {"PYTHONPATH": str(code), "DJANGO_SETTINGS_MODULE": "extended"}
        return self

    def shell(self, code):
        return self.succeed("manage", "shell", "--no-imports", "-c", textwrap.dedent(code)).stdout.strip()

    def run(self, *arguments):
        return subprocess.run(
            [self.command, *arguments], cwd=self.folder, env=self.environment, capture_output=True, text=True
        )

    def succeed(self, *arguments):
        finished = self.run(*arguments)
        assert finished.returncode == 0, finished.stderr
        return finished

    def demo(self, students):
        return json.loads(self.succeed("demo", "--students", str(students), "--json").stdout)

    def launch(self, *arguments):
        """Start it without waiting for it."""
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [self.command, *arguments], cwd=self.folder, env=self.environment, stdout=log, stderr=log
            )
        return self

    def start(self, *arguments):
        return self.launch("serve", "--port", "0", *arguments).await_web()

    def await_database(self):
        wait_for(lambda: "Ctrl-C stops it" in self.printed or self.process.poll() is not None)
        assert self.process.poll() is None, self.printed
        return self

    def await_web(self):
        self.url = re.search(r"Fairmark is at .*?(\S+)$", self.await_database().printed, re.MULTILINE)[1]
        assert self.fetch("/healthz") == b"ok\n"
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            self.process.wait(60)

    def __enter__(self):
        if (shared := os.environ.get("DATABASE_URL")) and "DATABASE_URL" not in self.environment:
            self.environment["REDIS_URL"] = self.services.enter_context(Redis()).url
            self.environment["DATABASE_URL"] = own = new_database(shared)
            self.services.callback(sql, shared, f"DROP DATABASE {urlsplit(own).path[1:]} WITH (FORCE)")
        return self

    def __exit__(self, *_):
        with self.services:
            self.stop()

    @property
    def printed(self):
        return self.log.read_text()

    def fetch(self, path, body=None, **headers):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(self.url + path, body, headers), timeout=60) as response:
            return response.read()

    def failing(self):
        """The checks of /readyz that fail."""
        try:
            checks = self.fetch("/readyz")
        except HTTPError as unready:
            checks = unready.read()
        return {name for name, works in json.loads(checks).items() if not works}

    def call(self, person, path, body=None):
        """GET from the API, or with a body POST to it."""
        headers = {"Authorization": f"Bearer {person['token']}", "Content-Type": "application/json"}
        answer = self.fetch(f"/api/v1/{path}", None if body is None else json.dumps(body).encode(), **headers)
        return answer.decode() if path.endswith(".csv") else answer and json.loads(answer)

    def wait_for_run(self, staff, run):
        def ended():
            latest = self.call(staff, f"runs/{run['id']}/")
            return latest["state"] in ("done", "failed") and latest

        return wait_for(ended, 180)
