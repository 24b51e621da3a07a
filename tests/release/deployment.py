"""Run a site through the `fairmark` command, with a shifted clock, an SMTP server and a mock platform."""

import json
import sqlite3
import tarfile
import time
from contextlib import ExitStack, closing
from datetime import datetime
from functools import cached_property
from pathlib import Path
from zipfile import ZipFile

from tests.mailbox import Mailbox
from tests.release.client import SITE_URL, Client
from tests.release.mock_platform import CLIENT_ID, MockPlatform
from tests.release.replies import parse_response
from tests.release.tables import read_tables
from tests.services import sql, wait_for
from tests.system.server import FAIRMARK, Server

FIXTURES_DIRECTORY = Path(__file__).with_name("fixtures")
DATABASE_FILE = "fairmark.sqlite3"
UNFINISHED_JOBS_QUERY = "SELECT id, kind, state, error FROM jobs_job WHERE state <> 'done'"


class Release:
    """The fixtures in `directory`."""

    def __init__(self, directory):
        self.directory = directory
        self.backup_path, self.data_archive_path = directory / "backup.zip", directory / "data.tar.xz"

    @cached_property
    def inputs(self):
        return self.read_json("inputs.json")

    @cached_property
    def expected(self):
        return self.read_json("expected.json")

    def read_json(self, file_name):
        return json.loads((self.directory / file_name).read_text(encoding="utf-8"))


def list_releases():
    return [Release(directory) for directory in sorted(FIXTURES_DIRECTORY.iterdir())]


class Deployment:
    """A site in `directory`, with its clock at `start_time` (ISO 8601). Leaving `with` stops its processes."""

    def __init__(self, directory, start_time, *, command=FAIRMARK, database_url=None):
        self.directory, self.command, self.database_url = directory, command, database_url
        self.data_directory = directory / "data"
        self.clock_offset = datetime.fromisoformat(start_time).timestamp() - time.time()
        self.servers, self.exit_stack = [], ExitStack()

    def __enter__(self):
        self.mailbox = self.exit_stack.enter_context(Mailbox())
        self.platform = self.exit_stack.enter_context(MockPlatform(self.get_time))
        return self

    def __exit__(self, *_):
        with self.exit_stack:
            self.stop_servers()

    def get_time(self):
        return time.time() + self.clock_offset

    def create_server(self, name):
        """`name` is the subdirectory for the server's log."""
        settings = {
            "FAIRMARK_DATA_DIR": str(self.data_directory),
            "FAIRMARK_URL": SITE_URL,
            "FAIRMARK_MAIL_URL": f"smtp://127.0.0.1:{self.mailbox.port}",
            "FAIRMARK_OIDC_ISSUER": self.platform.url,
            "FAIRMARK_OIDC_CLIENT_ID": CLIENT_ID,
            "FAIRMARK_OIDC_CLIENT_SECRET": "test-only",
            "FAIRMARK_WEB_PROCESSES": "1",
            "PYTHONPATH": str(Path(__file__).with_name("startup")),
            "CLOCK_OFFSET_SECONDS": str(self.clock_offset),
            "no_proxy": "127.0.0.1",
        }
        if self.database_url:
            settings["DATABASE_URL"] = self.database_url
        return Server(self.directory / name, self.command, **settings)

    def run_command(self, *arguments):
        return self.create_server("command").succeed(*arguments)

    def start_web(self):
        self.servers.append(server := self.create_server("web"))
        self.url = server.start("--only=web").url
        return server

    def start_roles(self, *roles):
        self.servers.append(server := self.create_server("background"))
        server.launch("serve", *(f"--only={role}" for role in roles))
        return server

    def stop_servers(self):
        for server in self.servers:
            server.process.terminate()
        while self.servers:
            self.servers.pop().stop()

    def extract_data_directory(self, release):
        """Unpack the data directory, and point the stored platform URLs at this deployment's mock platform."""
        with tarfile.open(release.data_archive_path) as archive:
            archive.extractall(self.data_directory, filter="data")
        with closing(sqlite3.connect(self.data_directory / DATABASE_FILE)) as database, database:
            columns = database.execute(
                "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
            )
            for table, column in columns.fetchall():
                database.execute(
                    f'UPDATE "{table}" SET "{column}" = replace("{column}", :old, :new) WHERE instr("{column}", :old)',
                    {"old": release.inputs["platform_url"], "new": self.platform.url},
                )

    def copy_backup(self, release):
        """Return a copy of the backup whose platform URLs point at this deployment's mock platform."""
        path, old_url = self.directory / "released.zip", release.inputs["platform_url"]
        with ZipFile(release.backup_path) as source, ZipFile(path, "w") as target:
            for member in source.infolist():
                content = source.read(member)
                if member.filename.startswith("tables/"):
                    content = content.replace(old_url.encode(), self.platform.url.encode())
                target.writestr(member, content)
        return path

    def dump_tables(self):
        self.run_command("backup", path := self.directory / "current.zip")
        return read_tables(path)

    def query_database(self, statement):
        if self.database_url:
            return sql(self.database_url, statement)
        with closing(sqlite3.connect(self.data_directory / DATABASE_FILE, timeout=60)) as database:
            return database.execute(statement).fetchall()

    def list_unfinished_jobs(self):
        rows = self.query_database(UNFINISHED_JOBS_QUERY)
        return [dict(zip(("id", "kind", "state", "error"), row, strict=True)) for row in rows]

    def wait_for_jobs(self):
        """Wait until each job that is pending now has ended, and return those that failed."""
        job_ids = {job["id"] for job in self.list_unfinished_jobs()}

        def list_remaining_jobs():
            assert all(server.process.poll() is None for server in self.servers), self.servers[-1].printed
            return [job for job in self.list_unfinished_jobs() if job["id"] in job_ids]

        wait_for(lambda: all(job["state"] == "failed" for job in list_remaining_jobs()), 180)
        return list_remaining_jobs()

    def fetch_replies(self, tokens, requests):
        """Each request is `user METHOD path`, where `user` is a key of `tokens` and `path` is under /api/v1/."""
        replies = {}
        for request in requests:
            user, method, path = request.split()
            response = Client(self, token=tokens[user]).send_request(method, f"/api/v1/{path}")
            replies[request] = parse_response(response, self.url)
        return replies
