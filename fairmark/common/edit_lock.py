"""Make the version check of an `EditingForm` atomic with the write that follows it."""

import zlib
from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.db import Error, connection, transaction
from django.http import HttpRequest, HttpResponseBase

ADVISORY_LOCK_NAMESPACE = 0x45444954


def serialize_edits[View: Callable[..., HttpResponseBase]](view: View) -> View:
    """Run each POST to `view` in one transaction, under a lock that is taken before the view reads anything.

    Of two concurrent saves with the same version token, the second therefore reads the first's values and is stale.
    The lock covers the assignment, course or user, because several routes can edit the same value.
    """

    @wraps(view)
    def run_view(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.method != "POST":
            return view(request, *args, **kwargs)
        try:
            with transaction.atomic():
                _acquire_lock(str(kwargs.get("assignment_id") or kwargs.get("course_id") or request.user.pk))
                return view(request, *args, **kwargs)
        except Error:
            list(messages.get_messages(request))  # Discard the success message of a transaction that did not commit.
            raise

    run_view.serializes_edits = True  # type: ignore[attr-defined]
    return cast("View", run_view)


def _acquire_lock(key: str) -> None:
    """Block until the transaction holds `key`. SQLite's BEGIN IMMEDIATE already excludes every other writer."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT pg_advisory_xact_lock(%s, %s)", [ADVISORY_LOCK_NAMESPACE, zlib.crc32(key.encode()) >> 1]
            )
