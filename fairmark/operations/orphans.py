"""Stored files that no row names. A crash between storing an upload and recording it leaves one, as can an outage.

Only an administrator deletes them: nothing here tells them from work that an older or another site's database lacks.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from django.apps import apps
from django.core.files.storage import default_storage
from django.utils import timezone

from fairmark.operations.backups.tables import files_named_in

SETTLED = timedelta(days=1)  # a younger file may yet get its row
# As `storage_name` makes them, whole or half written. Whatever else shares the storage is not ours.
_FOLDER = re.compile(r"[0-9a-f]{2}")
_FILE = re.compile(r"[0-9a-f]{32}|\.[0-9a-f]{32}\.\w+\.unfinished")

logger = logging.getLogger(__name__)


def sweep() -> None:
    if found := orphans(now=timezone.now()):
        logger.warning("Stored files that no row names: %d. `fairmark manage orphans` lists them.", len(found))


def orphans(*, now: datetime) -> dict[str, datetime]:
    """Each with the time at which it was stored."""
    stored = set(_stored())  # before the rows are read, so that a file that is recorded meanwhile is no orphan
    found = {}
    for name in sorted(stored - files_named_in(apps.get_models())):
        with suppress(FileNotFoundError):  # it was being written or erased
            if (stored_at := default_storage.get_modified_time(name)) < now - SETTLED:
                found[name] = stored_at
    return found


def _stored() -> Iterator[str]:
    with suppress(FileNotFoundError):  # nothing has been uploaded yet
        for folder in filter(_FOLDER.fullmatch, default_storage.listdir("")[0]):
            yield from (f"{folder}/{name}" for name in default_storage.listdir(folder)[1] if _FILE.fullmatch(name))
