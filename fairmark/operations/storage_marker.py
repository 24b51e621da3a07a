"""Deciding when a directory gets the marker file by which `common.storage` knows that it is mounted."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.core.files.storage import storages

from fairmark.common.outages import StorageFailure
from fairmark.common.storage import Folder
from fairmark.operations.backups.tables import files_named_in, tables_after
from fairmark.operations.schema import applied_migrations

SAMPLE_SIZE = 100


def initialize_storage() -> None:
    """Mark a directory that has this site's files, or is the first of a site with none. Then require the marker."""
    storage = storages["default"]
    if not isinstance(storage, Folder):
        return
    with suppress(StorageFailure):  # /readyz reports it, and housekeeping tries again
        if not storage.has_marker():
            names = list(itertools.islice(files_named_in(tables_after(applied_migrations()).values()), SAMPLE_SIZE))
            found_count = sum(Path(storage.location, name).is_file() for name in names)
            if 2 * found_count >= len(names) and (names or not storage.is_marker_required()):
                storage.create_marker()
        storage.require_marker()


def require_mounted_storage() -> None:
    initialize_storage()
    if isinstance(storage := storages["default"], Folder):
        storage.check_mounted()


@contextmanager
def mark_restore_target() -> Iterator[None]:
    """A restore may fill an empty directory. If it fails, that directory does not pass for the site's files."""
    storage = storages["default"]
    if not isinstance(storage, Folder) or storage.has_marker():
        yield
        return
    storage.create_marker()
    try:
        yield
    except BaseException:
        with suppress(OSError):
            storage.marker_path.unlink()
        raise
