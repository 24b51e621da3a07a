"""Throwaway PostgreSQL, Redis and S3 servers on this machine, which a test can stop, kill and start again.

`python -m tests.services COMMAND…` runs a command with DATABASE_URL set to a new PostgreSQL.
"""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import boto3
import psycopg2
import redis

from tests.skipping import skip_except_in_ci


def wait_for(condition, seconds=90):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def program(name, package, *folders):
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    return shutil.which(name, path=path) or skip_except_in_ci(f"{name} is not installed (Debian: {package})")


class Service:
    """Runs inside `with`. It keeps its port from one start to the next."""

    account = {}
    stop_signal = kill_signal = signal.SIGKILL

    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="fairmark-service-")), free_port()
        try:
            self.prepare()
            self.start()
        except BaseException:
            shutil.rmtree(self.folder)
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command(), cwd=self.folder, stdout=log, stderr=log, **self.account)
        wait_for(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def stop(self):
        self._end(self.stop_signal)

    def kill(self):
        self._end(self.kill_signal)

    def restart(self):
        self.stop()
        self.start()

    def freeze(self):
        """Take connections and answer none, as an overloaded server does. For Redis and S3, which are one process."""
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def _end(self, how):
        self.process.send_signal(how)
        self.process.wait(60)


class Postgres(Service):
    """Keeps its data through a restart. It does not sync, since only the server crashes and never the machine."""

    stop_signal, kill_signal = signal.SIGINT, signal.SIGQUIT  # its "fast" and "immediate" shutdowns

    def prepare(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.server = Path(program("postgres", "postgresql", *debian))
        self.url = f"postgres://fairmark@127.0.0.1:{self.port}/postgres"
        if os.geteuid() == 0:  # it will not run as root
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        options = ["--username=fairmark", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        initdb = [self.server.with_name("initdb"), "data", *options]
        subprocess.run(initdb, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **self.account)

    def command(self):
        return [self.server, "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F", "-N", "200"]

    def answers(self):
        with suppress(psycopg2.OperationalError):
            return sql(self.url, "SELECT 1")


def sql(url, statement):
    with closing(psycopg2.connect(url)) as database:
        database.autocommit = True
        cursor = database.cursor()
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


def new_database(url):
    """The address of an empty database on the same server."""
    name = f"test_{uuid.uuid4().hex}"
    sql(url, f"CREATE DATABASE {name}")
    return urlsplit(url)._replace(path=f"/{name}").geturl()


class Redis(Service):
    """Is empty after a restart."""

    def prepare(self):
        self.server, self.url = program("redis-server", "redis-server"), f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [self.server, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def answers(self):
        with suppress(redis.ConnectionError), redis.Redis.from_url(self.url) as client:
            return client.ping()


class S3(Service):
    """Moto, whose bucket is empty after a restart. To fail and keep the files, `freeze` it."""

    def prepare(self):
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {
            "FAIRMARK_FILES": "s3://coursework/site",
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": "invented",
            "AWS_SECRET_ACCESS_KEY": "invented",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def command(self):
        return [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(self.port)]

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def start(self):
        super().start()
        session = boto3.Session("invented", "invented", region_name="us-east-1")
        self.bucket = session.resource("s3", endpoint_url=self.url).create_bucket(Bucket="coursework")


if __name__ == "__main__":
    with Postgres() as postgres:
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | {"DATABASE_URL": postgres.url}).returncode)
