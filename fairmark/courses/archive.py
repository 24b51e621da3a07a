"""An archived course is read-only. The policy that opens every page and endpoint asks here, at no cost in queries."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.models import Course

_may_write = ContextVar("may_write", default=False)


def note_writes(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware: remember whether the request is of a kind that changes things."""

    def middleware(request: HttpRequest) -> HttpResponse:
        with _may_write_set(request.method not in ("GET", "HEAD", "OPTIONS")):
            return respond(request)

    return middleware


def refuse_writes_if_archived(course: Course) -> None:
    if course.archived_at and _may_write.get():
        raise Refused(_("This course is archived, so nothing in it can change."))


@contextmanager
def even_if_archived() -> Iterator[None]:
    """Decorates the few views that must work on an archived course."""
    with _may_write_set(False):
        yield


@contextmanager
def _may_write_set(value: bool) -> Iterator[None]:
    token = _may_write.set(value)
    try:
        yield
    finally:
        _may_write.reset(token)
