"""The OpenAPI schema, and the page that shows it."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from rest_framework.response import Response

from fairmark.api.operations import ApiRequest, operation
from fairmark.api.reference import Endpoint, endpoints_by_topic


@operation(other_answers=((200, dict),))
def read(request: ApiRequest) -> Response:
    """This schema, in OpenAPI 3."""
    return Response(_generated())


@require_safe
def browse(request: HttpRequest) -> HttpResponse:
    topics, show = _topics(), request.GET.get("show", "")
    if show in topics:
        return render(request, "api/topic.html", {"topic": show, "endpoints": topics[show]})
    return render(request, "api/browse.html", {"topics": topics})


@cache
def _topics() -> dict[str, list[Endpoint]]:
    return endpoints_by_topic(_generated())


@cache
def _generated() -> Any:
    with translation.override(None):  # or what it borrows from the forms would be in another language than the rest
        return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
