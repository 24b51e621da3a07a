"""Where uploads are kept. Saving replaces a file of the same name, and no file has an address of its own."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage

from fairmark.common.mounts import is_unmounted
from fairmark.common.outages import FileMissing, StorageFailure

MARKER_NAME = ".fairmark-storage"
LOCATION_RECORD_NAME = "storage-location"  # in the data directory; names the directory that must have the marker


@contextmanager
def as_storage_failure(*kinds: type[Exception]) -> Iterator[None]:
    failures: tuple[type[Exception], ...] = (OSError, *kinds)
    try:
        yield
    except FileNotFoundError as error:
        raise FileMissing(*error.args) from error
    except failures as error:
        raise StorageFailure(*error.args) from error


class Folder(FileSystemStorage):
    """The mount point of an unmounted share looks like an empty directory, so a marker file tells them apart."""

    def __init__(self) -> None:
        super().__init__(allow_overwrite=True)

    @property
    def marker_path(self) -> Path:
        return Path(self.location, MARKER_NAME)

    def has_marker(self) -> bool:
        return self.marker_path.exists()

    def create_marker(self) -> None:
        if is_unmounted(Path(self.location)):
            raise self._build_unmounted_error()
        with as_storage_failure():
            Path(self.location).mkdir(mode=0o700, exist_ok=True)
            with private_draft(self.marker_path):
                pass

    def is_marker_required(self) -> bool:
        with suppress(FileNotFoundError):
            return Path(settings.DATA_DIR, LOCATION_RECORD_NAME).read_bytes() == os.fsencode(self.location)
        return False

    def require_marker(self) -> None:
        """From now on, every process of this host treats a missing marker as an outage."""
        if not self.is_marker_required():
            with as_storage_failure(), private_draft(Path(settings.DATA_DIR, LOCATION_RECORD_NAME)) as record:
                record.write(os.fsencode(self.location))

    def check_mounted(self) -> None:
        if not self.has_marker() and (self.is_marker_required() or is_unmounted(Path(self.location))):
            raise self._build_unmounted_error()

    def _build_unmounted_error(self) -> StorageFailure:
        return StorageFailure(f"{self.location} has no {MARKER_NAME} file. Mount its share, or check FAIRMARK_FILES.")

    def _open(self, name: str, mode: str = "rb") -> File[Any]:
        try:
            with as_storage_failure():
                return File(Path(self.path(name)).open(mode))
        except FileMissing:
            self.check_mounted()
            raise

    def _save(self, name: str, content: File[Any]) -> str:
        """The file appears whole, and is on the disk before a receipt is given for it."""
        path = Path(self.path(name))
        self.check_mounted()
        with as_storage_failure():
            Path(self.location).mkdir(mode=0o700, exist_ok=True)
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with private_draft(path) as draft:
                draft.writelines(content.chunks())
        return name

    def delete(self, name: str) -> None:
        self.check_mounted()
        with as_storage_failure():
            super().delete(name)

    def exists(self, name: str) -> bool:
        self.check_mounted()
        return super().exists(name)

    def listdir(self, path: str) -> tuple[list[str], list[str]]:
        self.check_mounted()
        return super().listdir(path)

    def url(self, name: str | None) -> str:
        return ""


@contextmanager
def private_draft(path: Path) -> Iterator[Any]:
    """A binary file that only its owner can read. It takes the place of `path` if the block ends well."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".unfinished")
    try:
        with os.fdopen(handle, "wb") as draft:
            yield draft
            draft.flush()
            os.fsync(handle)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
