"""The order of a table, which its address gives as `?sort=name`, or `?sort=-name` for the reverse.

Both functions return the rows in that order, and the `sort` that the tag `sort_header` takes. Rows without a value come
last either way, and rows that tie keep the order in which they came, so that paging neither skips nor repeats one.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from django.db.models import Expression, F, QuerySet
from django.http import HttpRequest


def sorted_query[Rows: QuerySet[Any, Any]](
    request: HttpRequest, rows: Rows, columns: Mapping[str, str | Expression], default: str = "name"
) -> tuple[Rows, str]:
    """`columns` gives the field or expression behind each name."""
    sort = _asked(request, columns, default)
    column = columns[sort.removeprefix("-")]
    value = F(column) if isinstance(column, str) else column
    order = value.desc(nulls_last=True) if sort.startswith("-") else value.asc(nulls_last=True)
    return rows.order_by(order, *rows.query.order_by, "pk"), sort


def sorted_list[Row](
    request: HttpRequest, rows: Collection[Row], columns: Mapping[str, Callable[[Row], Any]], default: str = "name"
) -> tuple[list[Row], str]:
    """`columns` gives the function that reads each name's value from a row."""
    sort = _asked(request, columns, default)
    value = columns[sort.removeprefix("-")]
    known = sorted((row for row in rows if value(row) is not None), key=value, reverse=sort.startswith("-"))
    return known + [row for row in rows if value(row) is None], sort


def _asked(request: HttpRequest, names: Iterable[str], default: str) -> str:
    sort = request.GET.get("sort", "")
    return sort if sort.removeprefix("-") in names else default
