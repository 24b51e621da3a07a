"""A backup is a zip: `manifest.json`, and the folders `tables`, `files` and `keys`."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TypedDict

from django.conf import settings
from django.utils.crypto import salted_hmac

from fairmark.common.errors import Refused
from fairmark.operations.backups.tables import columns_of, tables_after
from fairmark.operations.schema import Migration, is_from_later_release

FORMAT = 1
MANIFEST = "manifest.json"
SIGNATURE = "fairmark-backup"  # an empty first member, by which even half a backup is known for one
KEYS = ("*-key", "demo-sign-ins.txt")  # what is kept of the data directory
CHUNK = 1024**2
_ZIP_HEADER = 30  # bytes before the first member's name
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError)


class TableEntry(TypedDict):
    columns: list[str]
    last_id: int | None


class Manifest(TypedDict):
    format: int
    release: str
    made_at: str
    secret_key_digest: str
    migrations: list[Migration]
    tables: dict[str, TableEntry]
    members: int


@dataclass(frozen=True)
class Backup:
    archive: zipfile.ZipFile
    manifest: Manifest

    def names_in(self, folder: str) -> list[str]:
        return [name.partition("/")[2] for name in self.archive.namelist() if name.startswith(f"{folder}/")]


def secret_key_digest(key: str) -> str:
    return salted_hmac("backup", "", secret=key, algorithm="sha256").hexdigest()


def generated_keys() -> list[Path]:
    return [path for pattern in KEYS for path in settings.DATA_DIR.glob(pattern)]


def begins_as_backup(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(_ZIP_HEADER + len(SIGNATURE))[_ZIP_HEADER:] == SIGNATURE.encode()


@contextmanager
def verified(path: Path) -> Iterator[Backup]:
    """Reads all of the backup, and refuses it unless this release can restore all of it."""
    if not begins_as_backup(path):
        raise Refused(f"{path} is not a Fairmark backup. Nothing was changed.")
    with _damage_refused(path):
        archive = zipfile.ZipFile(path)
    with archive:
        with _damage_refused(path):
            backup = Backup(archive, json.loads(archive.read(MANIFEST)))
            _require_restorable(backup.manifest, path)
            _require_whole(backup)
        yield backup


@contextmanager
def _damage_refused(path: Path) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        raise Refused(f"{path} is damaged or was not written to its end. Nothing was changed.") from error


def _require_restorable(manifest: Manifest, path: Path) -> None:
    origin = f"Fairmark {manifest['release']}"
    later = Refused(f"{path} is from a later release, {origin}. Restore it with that one. Nothing was changed.")
    if manifest["format"] > FORMAT:
        raise later
    manifest["migrations"] = [(app, name) for app, name in manifest["migrations"]]
    if is_from_later_release(manifest["migrations"]):
        raise later
    expected = {name: columns_of(table) for name, table in tables_after(manifest["migrations"]).items()}
    if expected != {name: entry["columns"] for name, entry in manifest["tables"].items()}:
        raise Refused(f"{path} is from a build of {origin} with other tables than this one's. Nothing was changed.")


def _require_whole(backup: Backup) -> None:
    names = backup.archive.namelist()
    strays = [name for name in names if ".." in name.split("/") or "//" in name]
    strays += [name for name in backup.names_in("keys") if "/" in name or not any(map(PurePosixPath(name).match, KEYS))]
    if strays or len(names) != backup.manifest["members"] or backup.archive.testzip():
        raise zipfile.BadZipFile
