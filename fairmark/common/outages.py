"""Telling a service that is down, which is worth another try, from a fault in the code."""

import errno

from django.db import DatabaseError, InterfaceError, OperationalError

_DISK_TROUBLE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO)


class StorageFailure(OSError):
    """The folder or bucket of files cannot be read or written."""


class FileMissing(StorageFailure, FileNotFoundError):
    """The file has been deleted."""


def is_outage(error: BaseException | None) -> bool:
    if isinstance(error, OSError) and error.errno in _DISK_TROUBLE:  # under an upload as it arrives, or a cache
        return True
    # psycopg2 reports some broken connections as the bare DatabaseError.
    return isinstance(error, OperationalError | InterfaceError | StorageFailure) or type(error) is DatabaseError
