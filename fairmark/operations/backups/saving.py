"""Making a backup while the site is in use."""

import json
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.common.outages import FileMissing
from fairmark.common.storage import private_draft
from fairmark.operations.backups import archive
from fairmark.operations.backups.tables import Table, columns_of, files_named_in, last_id, lines_of, tables_after
from fairmark.operations.locks import SCHEMA, lock
from fairmark.operations.models import Pulse
from fairmark.operations.schema import applied_migrations, require_known_schema
from fairmark.operations.storage_marker import require_mounted_storage

ATTEMPTS = 3
# Uploads delete these files continually, and recover from a missing one, so that does not restart the backup.
TRANSIENT_FILE_TABLES = ("submissions_draftupload", "submissions_uploadchunk")


@dataclass(frozen=True)
class Saved:
    rows: int
    files: int
    missing: list[str]  # files that the database names and the storage has lost


class _Overtaken(Exception):
    """A file was deleted between the reading of its row and its own."""


def backup_save(path: Path) -> Saved:
    if path.exists() and not (path.is_file() and (not path.stat().st_size or archive.begins_as_backup(path))):
        raise Refused(f"{path} exists and is not a backup, so it was left alone. Name another file.")
    if not path.parent.is_dir():
        raise Refused(f"There is no folder {path.parent}.")
    for _ in range(ATTEMPTS):
        try:
            with private_draft(path) as draft:
                return _write(draft)
        except _Overtaken:
            continue
    raise Refused("Files kept being deleted while they were copied, so no backup was made. Try again.")


def _write(draft: IO[bytes]) -> Saved:
    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        zipped.writestr(archive.SIGNATURE, b"")
        with lock(SCHEMA, wait=True), _snapshot():
            require_known_schema()
            if not (migrations := applied_migrations()):
                raise Refused("There is no site here to back up. Check FAIRMARK_DATA_DIR and DATABASE_URL.")
            require_mounted_storage()
            made_at, tables = timezone.now(), tables_after(migrations)
            rows = sum(_write_table(zipped, name, table) for name, table in tables.items())
            entries = {
                name: archive.TableEntry(columns=columns_of(table), last_id=last_id(table))
                for name, table in tables.items()
            }
            # A file is stored before the row that names it, and never changed, so it can be copied afterwards.
            files = files_named_in(tables.values())
            transient_files = files_named_in(tables[name] for name in TRANSIENT_FILE_TABLES if name in tables)
        missing = [name for name in sorted(files) if not _write_file(zipped, name)]
        deleted = set(missing) - files_named_in(tables.values()) if missing else set()
        if deleted - transient_files:
            raise _Overtaken
        for key in archive.generated_keys():
            if key.name != "secret-key" or key.read_text().strip() == settings.SECRET_KEY:
                zipped.writestr(f"keys/{key.name}", key.read_bytes())
        manifest = archive.Manifest(
            format=archive.FORMAT,
            release=version("fairmark"),
            made_at=made_at.isoformat(timespec="seconds"),
            secret_key_digest=archive.secret_key_digest(settings.SECRET_KEY),
            migrations=sorted(migrations),
            tables=entries,
            members=len(zipped.infolist()) + 1,
        )
        zipped.writestr(archive.MANIFEST, json.dumps(manifest))
    return Saved(rows, len(files) - len(missing), sorted(set(missing) - deleted))


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read sees the same moment, and no writer waits."""
    if connection.vendor == "postgresql":
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    else:
        connection.cursor().execute("BEGIN DEFERRED")  # `atomic` would take the write lock
        try:
            yield
        finally:
            connection.rollback()


def _write_table(zipped: zipfile.ZipFile, name: str, table: Table) -> int:
    count = 0
    with zipped.open(f"tables/{name}.jsonl", "w", force_zip64=True) as member:
        if name != Pulse._meta.db_table:  # a restored site has no processes
            for line in lines_of(table):
                member.write(line)
                count += 1
    return count


def _write_file(zipped: zipfile.ZipFile, name: str) -> bool:
    try:
        stored = default_storage.open(name)
    except FileMissing:
        return False
    # Not compressed: most uploads are already.
    with stored, zipped.open(zipfile.ZipInfo(f"files/{name}"), "w") as member:
        shutil.copyfileobj(stored, member, archive.CHUNK)
    return True
