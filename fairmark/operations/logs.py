"""One JSON object for each line of the log. It says where something happened, and never with whose data.

Addresses of pages hold personal links, and the text of an exception can quote a row, so neither is written.
"""

import json
import logging
import re
import traceback
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import psycopg2
from django.urls import Resolver404, resolve

FIELDS = ("route", "method", "status", "ms")
_ADDRESSES = re.compile(r"\S*(/|@)\S+")  # of pages, servers and people
_AFTER_LEADING_WORDS = re.compile(r"[^\w ,-].*", re.DOTALL)
_DISCREET = ("fairmark.", "celery.worker", "celery.beat")  # loggers whose arguments hold no user's data
_TASK_FACTS = ("name", "id", "description")  # of those that Celery gives about a task


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": _ADDRESSES.sub("…", _message(record)),
        }
        if request := getattr(record, "request", None):
            entry["route"] = route_of(request)
        if status := getattr(record, "status_code", None):
            entry["status"] = status
        entry |= {name: getattr(record, name) for name in FIELDS if hasattr(record, name)}
        if record.exc_info and record.exc_info[1]:
            entry["errors"] = [_described(error) for error in _chain(record.exc_info[1])]
        return json.dumps(entry)


def route_of(request: Any) -> str:
    """A middleware may have failed or answered before Django looked the path up."""
    try:
        return str((request.resolver_match or resolve(request.path_info)).view_name)
    except Resolver404:
        return "none"


def _message(record: logging.LogRecord) -> str:
    def shown(value: object) -> object:
        if isinstance(value, BaseException):
            return type(value).__name__
        return value if isinstance(value, int | float) or record.name.startswith(_DISCREET) else "…"

    if record.name == "django.request":
        return "A request failed"
    template = str(shown(record.msg) if isinstance(record.msg, BaseException) else record.msg)
    if record.name == "waitress":  # it formats paths, client addresses and exception text into `msg`
        return _AFTER_LEADING_WORDS.sub("…", template)
    if isinstance(record.args, Mapping):
        return template % {key: value if key in _TASK_FACTS else shown(value) for key, value in record.args.items()}
    return template % tuple(map(shown, record.args)) if record.args else template


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _described(error: BaseException) -> dict[str, Any]:
    described: dict[str, Any] = {"type": f"{type(error).__module__}.{type(error).__name__}"}
    for name in ("pgcode", "sqlite_errorname", "errno"):
        if code := getattr(error, name, None):
            described["code"] = str(code)
    if isinstance(error, psycopg2.OperationalError):  # about the server, such as "too many clients", and not a row
        described["text"] = str(error).partition("\n")[0]
    described["stack"] = [
        f"{frame.f_globals.get('__name__')}:{line} {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return described
