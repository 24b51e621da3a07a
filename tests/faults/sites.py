"""The two set-ups. Their data is read without Django, so that the checks share no code with what they check."""

import os
import signal
import sqlite3
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from botocore.exceptions import ClientError

from tests.faults.line import Line
from tests.faults.tmpfs import mount_tmpfs
from tests.mailbox import Mailbox
from tests.services import S3, Postgres, Redis, sql, wait_for
from tests.system.server import Server

RIGGING = {
    "extended.py": 'INSTALLED_APPS += ["rigging.Rigging"]; MIDDLEWARE.insert(0, "rigging.dying_before_the_answer")',
    "rigging.py": Path(__file__).with_name("rigging.py").read_text(),
}
COMMANDS = {
    "web": "fairmark.config.web",
    "worker": "queues=worker",
    "grader": "queues=grader",
    "scheduler": "MonotonicScheduler",
}


class Host(Server):
    """One `fairmark serve`. Its `url` is None while it is down."""

    url, roles = None, tuple(COMMANDS)

    def boot(self):
        return self.launch("serve", "--port", "0", *(f"--only={role}" for role in self.roles))

    def kill_role(self, role):
        """Only ever children of our own process, each of which leads a group of its own."""
        found = subprocess.run(["pgrep", "-P", str(self.process.pid), "-f", COMMANDS[role]], capture_output=True)
        for child in found.stdout.split():
            with suppress(ProcessLookupError):
                os.killpg(int(child), signal.SIGKILL)

    def crash(self):
        self.url = None
        self.process.send_signal(signal.SIGSTOP)  # or it would start them again
        for role in self.roles:
            self.kill_role(role)
        self.process.kill()
        self.process.wait()
        with (self.folder / "earlier.log").open("a") as earlier:
            earlier.write(self.printed)


class Site(ExitStack):
    tmpfs = None  # the file system of its data, if the trial can fill that

    def __init__(self, folder, *, is_hurried=False, has_bugs=False):
        super().__init__()
        self.folder, self.traps, self.hosts, self.is_hurried = folder, folder / "traps", [], is_hurried
        self.traps.mkdir(parents=True)
        self.settings = {
            "FAIRMARK_URL": "http://grades.uni.example",
            "FAIRMARK_SECRET_KEY": "an invented key, long enough for the checks: 0123456789",
            "FAIRMARK_WEB_PROCESSES": "2",
            "TRIAL_TRAPS": str(self.traps),
            "TRIAL_CLOCK_FLAG": str(folder / "clock-is-fast"),
            "TRIAL_IS_HURRIED": "yes" if is_hurried else "",
            "TRIAL_HAS_BUGS": "yes" if has_bugs else "",
        }

    def __enter__(self):
        with ExitStack() as on_failure:
            on_failure.push(self)
            self.mailbox = self.enter_context(Mailbox())
            self.mail_line = self.enter_context(Line(self.mailbox.port))
            self.settings["FAIRMARK_MAIL_URL"] = f"smtp://127.0.0.1:{self.mail_line.port}"
            self.prepare()
            on_failure.pop_all()
        return self

    def add_host(self, name):
        self.hosts.append(self.enter_context(Host(self.folder / name, **self.settings).extend(RIGGING)))
        return self.hosts[-1]

    def start(self):
        """The servers start with a fast clock, which is set back once they have scheduled their periodic tasks."""
        clock_flag = Path(self.settings["TRIAL_CLOCK_FLAG"])
        clock_flag.touch()
        for host in self.hosts:
            host.boot()
        for host in self.hosts:
            host.await_web()
        wait_for(lambda: self.query("SELECT 1 FROM operations_pulse WHERE role = 'sweeps'"))
        clock_flag.unlink()


class InFolder:
    @property
    def share(self):
        return self.folder / "disk" / "share"

    def stored(self, name):
        with suppress(FileNotFoundError):
            return (self.share / name).read_bytes()


class OnPostgres:
    def query(self, statement):
        return sql(self.postgres.url, statement)


class Embedded(InFolder, Site):
    """One `fairmark serve`, with SQLite and folders."""

    def prepare(self):
        disk = self.folder / "disk"
        if self.enter_context(mount_tmpfs(disk)):
            self.tmpfs = disk
        self.data, self.mount_point = disk / "data", self.folder / "mount-point"
        self.share.mkdir()
        self.mount_point.mkdir()
        self.cut_storage(False)
        self.settings |= {"DATABASE_URL": "", "FAIRMARK_FILES": str(self.folder / "files")}
        self.settings |= {"FAIRMARK_DATA_DIR": str(self.data), "TMPDIR": str(disk)}
        self.add_host("host")

    def cut_storage(self, is_cut):
        """As when a share is unmounted, its path then leads to an empty directory."""
        link = self.folder / "link"
        link.symlink_to(self.mount_point if is_cut else self.share)
        link.replace(self.folder / "files")

    def connect(self):
        return closing(sqlite3.connect(self.data / "fairmark.sqlite3", timeout=60, isolation_level=None))

    def query(self, statement):
        with self.connect() as database:
            return database.execute(statement).fetchall()


class Cluster(OnPostgres, Site):
    """Two hosts that share PostgreSQL, Redis and S3."""

    def prepare(self):
        self.postgres, self.redis, self.s3 = (self.enter_context(service()) for service in (Postgres, Redis, S3))
        self.storage_line = self.enter_context(Line(self.s3.port))
        self.settings |= {"DATABASE_URL": self.postgres.url, "REDIS_URL": self.redis.url, **self.s3.settings}
        self.settings["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{self.storage_line.port}"
        self.add_host("first")
        self.add_host("second").roles = ("web", "worker", "grader")

    def cut_storage(self, is_cut):
        self.storage_line.is_cut = is_cut

    def stored(self, name):
        with suppress(ClientError):
            return self.s3.bucket.Object(f"site/{name}").get()["Body"].read()


class Restored(InFolder, OnPostgres, Site):
    """An empty site on PostgreSQL, to restore a backup into."""

    def prepare(self):
        self.postgres = self.enter_context(Postgres())
        self.settings |= {"DATABASE_URL": self.postgres.url, "FAIRMARK_FILES": str(self.share)}
        self.share.parent.mkdir()
        self.add_host("host")
