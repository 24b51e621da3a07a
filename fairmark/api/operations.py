"""An operation is one method on one path. Its declaration both shapes its input and output and writes its schema."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from inspect import getdoc
from typing import Any

from django import forms
from django.http import HttpResponseBase
from django.urls import URLPattern, path
from django.utils.crypto import salted_hmac
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from fairmark.accounts.models import User
from fairmark.api.bodies import as_posted, body_of, valid
from fairmark.api.paging import PAGING, page_shape
from fairmark.api.shapes import ErrorSerializer, Shape, WrongInputSerializer
from fairmark.common.api import LimitedJSONParser

RETRY_KEY = OpenApiParameter(
    "Idempotency-Key",
    location="header",
    description="Any text. A retry with it makes nothing new.",
)
_ERRORS: dict[Any, Any] = {
    400: WrongInputSerializer,
    **dict.fromkeys((401, 403, 404, 409, 413, 415, 429, 503), ErrorSerializer),
    (414, "text/html"): str,  # from the web server, before Django sees the request
}


@dataclass(frozen=True)
class Operation:
    handle: Callable[..., Any]
    takes: Any = None  # a serializer's class
    gives: Any = None  # likewise; with none, the answer is 204 or a file
    status: int = 200
    filters: type[Shape] | None = None
    parameters: Sequence[OpenApiParameter] = ()
    other_answers: tuple[tuple[Any, Any], ...] = ()  # for the schema


class ApiRequest(Request):
    """A request as it reaches an operation."""

    user: User
    received_at: datetime
    operation: Operation


def operation(*, takes: Any = None, lists: Any = None, **options: Any) -> Callable[[Callable[..., Any]], Operation]:
    """`takes` can also be a form. One that `lists` returns what `paging.page` does."""
    if takes and issubclass(takes, forms.Form):
        takes = body_of(takes)
    if lists:
        options |= {"gives": page_shape(lists), "parameters": PAGING}
    return lambda handle: Operation(handle, takes, **options)


def download(view: Callable[..., HttpResponseBase], media_type: str, about: str, **options: Any) -> Operation:
    """The very file that a page's link gives, under that view's own policy."""

    def handle(request: ApiRequest, **ids: Any) -> HttpResponseBase:
        return view(request, **ids)

    handle.__doc__, handle.__module__ = about, "downloads"
    return Operation(handle, other_answers=(((200, media_type), bytes),), **options)


def sent(request: ApiRequest) -> dict[str, Any]:
    """The body. Ask for it after the policy, so that an outsider learns nothing from what is wrong with it."""
    return _checked(request.operation.takes(data=request.data, partial=request.method == "PATCH"))


def cleaned(request: ApiRequest) -> dict[str, Any]:
    """The body as its form cleans it, for a form that needs nothing else."""
    return valid(request.operation.takes.form(as_posted(sent(request))))


def chosen(request: ApiRequest) -> dict[str, Any]:
    """The filters in the query string."""
    assert request.operation.filters
    return _checked(request.operation.filters(data=request.query_params.dict()))


def new_id(request: ApiRequest, body: dict[str, Any]) -> uuid.UUID:
    """An id for what a request creates: the same if it is sent again with its key."""
    if not (key := request.headers.get(RETRY_KEY.name)):
        return uuid.uuid4()
    whole = repr([request.user.pk, request.path, key, sorted(body.items())])
    return uuid.UUID(bytes=salted_hmac("sent body", whole, algorithm="sha256").digest()[:16], version=4)


def route(pattern: str, name: str, **operations: Operation) -> URLPattern:
    """`operations` are named by their methods."""
    members: dict[str, Any] = {method: _method(f"{name}-{method}", one) for method, one in operations.items()}
    fields = [field for one in operations.values() if one.takes for field in one.takes().fields.values()]
    has_files = any(isinstance(getattr(field, "child", field), serializers.FileField) for field in fields)
    members["parser_classes"] = [LimitedJSONParser, MultiPartParser] if has_files else [LimitedJSONParser]
    members["metadata_class"] = None  # OPTIONS would answer without the policy
    view: type[APIView] = type("Endpoint", (APIView,), members)
    return path(pattern, view.as_view(), name=f"api-{name}")


def _method(name: str, declared: Operation) -> Callable[..., HttpResponseBase]:
    def method(view: APIView, request: ApiRequest, **ids: Any) -> HttpResponseBase:
        request.operation = declared
        result = declared.handle(request, **ids)
        if isinstance(result, HttpResponseBase):
            return result
        if result is None:
            return Response(status=204)
        return Response(declared.gives(result, context={"request": request}).data, declared.status)

    answers = dict(declared.other_answers) | ({declared.status: declared.gives} if declared.gives else {})
    summary, _, more = (getdoc(declared.handle) or "").partition("\n\n")
    return extend_schema(
        operation_id=name,
        summary=summary,
        description=more,
        tags=[declared.handle.__module__.rpartition(".")[2].replace("_", " ")],
        request=declared.takes,
        parameters=[*declared.parameters, *filter(None, [declared.filters])],
        responses=(answers or {204: None}) | _ERRORS,
    )(method)


def _checked(serializer: Shape) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
