"""Removing erased rows from SQLite's files.

`secure_delete` zeroes a deleted row, but not its copies in the write-ahead log, nor those that page splits left behind.
"""

from collections.abc import Callable

from django.db import OperationalError, connection

CHECKPOINT_TIMEOUT_MS = 1000  # writers wait for as long as the checkpoint waits for a reader


def vacuum_database(*, progress: Callable[[float], None]) -> None:
    """Job: rebuild the database file and empty the write-ahead log."""
    if connection.vendor != "sqlite":  # the job came in a backup of a SQLite site
        return
    _truncate_wal()  # fails early, so that the file is not rebuilt at each retry while a long read lasts
    connection.cursor().execute("VACUUM")
    _truncate_wal()


def _truncate_wal() -> None:
    with connection.cursor() as cursor:
        [default_timeout_ms] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {CHECKPOINT_TIMEOUT_MS}")
        try:
            is_blocked = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {default_timeout_ms}")
    if is_blocked:
        raise OperationalError("Another connection is using the write-ahead log.")  # an outage, so the job retries
