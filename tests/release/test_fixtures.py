"""Check that the fixtures are complete and contain nothing from the machine that generated them."""

import re
import sqlite3
import tarfile
from contextlib import closing
from zipfile import ZipFile

import pytest

from tests.release.deployment import DATABASE_FILE, list_releases
from tests.release.tables import read_tables

pytestmark = pytest.mark.parametrize("release", list_releases(), ids=lambda release: release.directory.name)

# Fairmark has no groups: it removes them from the admin site, and its user model has no relation to them.
UNUSED_TABLES = {"auth_group", "auth_group_permissions"}
JOB_KINDS = {"clean", "mail", "lti roster", "lti scores", "grade", "precision", "rank checks", "report", "trial"}
# Hosts in XML namespaces, in LTI claim names and in help texts.
SPECIFICATION_HOSTS = re.compile(r"(.+\.)?(w3\.org|imsglobal\.org|purl\.org|instructure\.com|canvaslms\.com)")


def read_data_directory(release):
    with tarfile.open(release.data_archive_path) as archive:
        return {
            member.name.removeprefix("./"): archive.extractfile(member).read() for member in archive if member.isfile()
        }


def test_every_table_in_the_data_directory_has_rows(release, tmp_path):
    (database_path := tmp_path / DATABASE_FILE).write_bytes(read_data_directory(release)[DATABASE_FILE])
    with closing(sqlite3.connect(database_path)) as database:
        names = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        empty_tables = {name for name in names if not database.execute(f'SELECT 1 FROM "{name}"').fetchall()}
    assert empty_tables == UNUSED_TABLES


def test_every_table_in_the_backup_has_rows(release):
    empty_tables = {name for name, rows in read_tables(release.backup_path).items() if not rows}
    assert empty_tables == UNUSED_TABLES | {"operations_pulse"}  # a backup omits the heartbeats of processes


def test_a_job_of_each_kind_is_queued_with_its_broker_message(release):
    kinds = [job["kind"] for job in read_tables(release.backup_path)["jobs_job"] if job["state"] == "queued"]
    assert set(kinds) >= JOB_KINDS
    assert len([name for name in read_data_directory(release) if name.endswith(".msg")]) == len(kinds)


def test_fixtures_name_no_local_path_or_real_host(release):
    contents = [
        *read_data_directory(release).values(),
        *(path.read_bytes() for path in release.directory.glob("*.json")),
    ]
    with ZipFile(release.backup_path) as backup:
        contents += map(backup.read, backup.namelist())
    text = b"\n".join(contents).decode("latin-1")
    assert re.findall(r"(?<![\w}/-])/(?:tmp|home|root|Users|work|usr|var)/\S*", text) == []
    hosts = set(re.findall(r"(?:https?://|gen\d+@)([\w.-]*\w)", text))  # Celery's `origin` header is gen<pid>@<host>
    assert {host for host in hosts if not (".example" in host or SPECIFICATION_HOSTS.fullmatch(host))} == {"127.0.0.1"}
