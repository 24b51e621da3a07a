from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import F, QuerySet
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request

from fairmark.api.shapes import Shape
from fairmark.common.http import PAGE_SIZE

type Shown = Callable[[list[Any]], Iterable[Any]]


class ListPagination(CursorPagination):
    """A cursor neither skips nor repeats a row when others are added between two pages."""

    page_size = PAGE_SIZE
    max_page_size = 500
    page_size_query_param = "limit"


PAGING = [
    OpenApiParameter("cursor", description="As in the `next` of the page before."),
    OpenApiParameter(
        "limit", int, description=f"Rows to a page: {PAGE_SIZE}, or up to {ListPagination.max_page_size}."
    ),
]


class Search(Shape):
    q = serializers.CharField(required=False, allow_blank=True, help_text="Words of a name, an address or an id.")


def page(request: Request, rows: QuerySet[Any], shown: Shown = list, *, by: str = "pk") -> dict[str, Any]:
    """`shown` gets the page's rows together, so that it can add to them in a fixed number of queries."""
    paging = ListPagination()
    paging.ordering = (by,) if by == "pk" else (by, "pk")
    try:
        found = paging.paginate_queryset(rows, request) or []
    except ValidationError, ValueError, OverflowError:  # a cursor that decodes, but not to a place in this list
        raise NotFound from None
    return {"next": paging.get_next_link(), "results": shown(found)}


def page_by_student(request: Request, rows: QuerySet[Any], shown: Shown = list) -> dict[str, Any]:
    """For grades: a new run or an appeal between two pages replaces the rows, and their own ids with them."""
    return page(request, rows.annotate(who=F("student__id") + 0), shown, by="who")


@cache
def page_shape(row: type[Shape]) -> type[Shape]:
    fields = {"next": serializers.CharField(allow_null=True), "results": row(many=True)}
    return type(f"{row.__name__.removesuffix('Serializer')}Page", (serializers.Serializer,), fields)
