"""Responses and paging that the views of every app share."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import Any
from wsgiref.util import FileWrapper

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import (
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseRedirect,
    StreamingHttpResponse,
)
from django.utils import timezone
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme
from django.utils.text import slugify

from fairmark.sheets.writing import Cell, csv_lines, workbook
from fairmark.sheets.zipping import Entry, zip_chunks

PAGE_SIZE = 50
REFERER_FIELD = "form_referer"  # the original Referer header of a form that an error page sends again
IN_MEMORY_BYTES = 256 * 1024  # a larger download waits on disk
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
type Row = Sequence[Cell]


def page_of[M: Model](request: HttpRequest, rows: QuerySet[M, Any] | Sequence[Any]) -> Page[Any]:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def search_words(request: HttpRequest, field: str = "q") -> list[str]:
    return request.GET.get(field, "").replace("\0", "").split()[:10]


def csv_download(name: str, rows: Iterable[Row], *, quote_all: bool = False) -> HttpResponseBase:
    """Written whole before it is sent, so that a failure is an error and never looks like a smaller class."""
    with ExitStack() as until_sent:
        file = until_sent.enter_context(SpooledTemporaryFile(IN_MEMORY_BYTES))
        for line in csv_lines(rows, quote_all=quote_all):
            file.write(line.encode())
        size, headers = file.tell(), {"Content-Type": "text/csv; charset=utf-8", **_saved_as(name, "csv")}
        file.seek(0)
        if size <= IN_MEMORY_BYTES:
            return HttpResponse(file.read(), headers=headers)
        until_sent.pop_all()  # the response closes it
    return StreamingHttpResponse(FileWrapper(file, IN_MEMORY_BYTES), headers=headers | {"Content-Length": str(size)})


def xlsx_download(name: str, sheets: Mapping[str, Iterable[Row]]) -> HttpResponse:
    return HttpResponse(workbook(sheets), XLSX, headers=_saved_as(name, "xlsx"))


def zip_download(name: str, entries: Iterable[Entry]) -> StreamingHttpResponse:
    """Sent as it is made, since a course's files fit in no memory. The type keeps it from being compressed again."""
    chunks = zip_chunks(entries, made_at=timezone.now())
    return StreamingHttpResponse(chunks, "application/octet-stream", headers=_saved_as(name, "zip"))


def _saved_as(name: str, ending: str) -> dict[str, str]:
    file_name = f"{slugify(name, allow_unicode=True)}.{ending}"
    return {"Content-Disposition": content_disposition_header(True, file_name) or ""}


def site_link(request: HttpRequest, path: str) -> str:
    """A link to hand to someone else, who may not reach the site under the name that this user does."""
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)


def back(request: HttpRequest, otherwise: str = "/") -> HttpResponseRedirect:
    """Return to the page whose button was pressed, with its search and page number."""
    came_from = request.POST.get(REFERER_FIELD) or request.headers.get("Referer", "")
    return HttpResponseRedirect(
        came_from if url_has_allowed_host_and_scheme(came_from, request.get_host()) else otherwise
    )


def get_first_or_404[T](rows: list[T]) -> T:
    if not rows:
        raise Http404
    return rows[0]
