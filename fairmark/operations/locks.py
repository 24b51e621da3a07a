"""Locks that hold across every host of a site, and that end with the process which holds them."""

import fcntl
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from django.conf import settings
from django.db import Error, connection

SCHEMA = "schema"  # held to migrate or restore


def lock(name: str, *, wait: bool) -> AbstractContextManager[bool]:
    """Gives whether the lock was taken."""
    return (_in_postgresql if connection.vendor == "postgresql" else _in_a_file)(name, wait)


@contextmanager
def _in_postgresql(name: str, wait: bool) -> Iterator[bool]:
    key = [zlib.crc32(name.encode())]
    with connection.cursor() as cursor:
        cursor.execute("SELECT true, pg_advisory_lock(%s)" if wait else "SELECT pg_try_advisory_lock(%s)", key)
        is_held = cursor.fetchone()[0]
    try:
        yield is_held
    finally:
        if is_held:
            with suppress(Error), connection.cursor() as cursor:  # a broken connection has let go already
                cursor.execute("SELECT pg_advisory_unlock(%s)", key)


@contextmanager
def _in_a_file(name: str, wait: bool) -> Iterator[bool]:
    """SQLite has one host."""
    folder = settings.DATA_DIR / "locks"
    folder.mkdir(exist_ok=True)
    with (folder / name).open("w") as file:
        is_held = False
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_held = True
        yield is_held
