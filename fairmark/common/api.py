"""What the settings hand to Django REST Framework: one format for bodies and for errors."""

from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from rest_framework import exceptions, status
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.settings import api_settings
lazy from rest_framework.views import exception_handler  # circular: it loads this module through settings

from fairmark.common.errors import Invalid, Refused

NOT_FOUND = _("Not found.")  # the same whether it is missing or hidden


class LimitedJSONParser(JSONParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        try:
            return super().parse(stream, media_type, parser_context)
        except RecursionError:
            raise exceptions.ParseError(_("The JSON is nested too deeply.")) from None


class OneFormat(DefaultContentNegotiation):
    """Each endpoint has one format, so a client that asks for CSV is not turned away for not asking for JSON."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """Answer with `detail`, and for wrong input with `fields` too."""
    if isinstance(error, Invalid):
        return _wrong_input(str(error), {error.field: [str(error)]} if error.field else {})
    if isinstance(error, Refused):
        return Response({"detail": str(error)}, status.HTTP_409_CONFLICT)
    if isinstance(error, exceptions.ParseError):
        return _wrong_input(str(error), {})
    if isinstance(error, exceptions.ValidationError) and isinstance(error.detail, dict):
        fields = {_quotable(str(name)): list(sentences(faults)) for name, faults in error.detail.items()}
        general = fields.pop(api_settings.NON_FIELD_ERRORS_KEY, [])
        return _wrong_input(" ".join([*general, *(f"{name}: {said[0]}" for name, said in fields.items())]), fields)
    response = exception_handler(error, context)
    if response is not None and response.status_code == status.HTTP_404_NOT_FOUND:
        response.data = {"detail": NOT_FOUND}
    return response


def sentences(faults: Any) -> Iterator[str]:
    """A flat list, however deep in a field the faults lie."""
    if isinstance(faults, dict):
        for key, inner in faults.items():
            place = _("Item %(number)s") % {"number": key + 1} if isinstance(key, int) else key
            for said in sentences(inner):
                yield said if key == api_settings.NON_FIELD_ERRORS_KEY else _quotable(f"{place}: {said}")
    elif isinstance(faults, list):
        for inner in faults:
            yield from sentences(inner)
    else:
        yield _quotable(faults)


def _wrong_input(detail: str, fields: dict[str, list[str]]) -> Response:
    return Response({"detail": detail, "fields": fields}, status.HTTP_400_BAD_REQUEST)


def _quotable(text: str) -> str:
    """An error may quote what was sent, which can be long, or hold half a character."""
    return Truncator(text.encode(errors="replace").decode()).chars(500)
