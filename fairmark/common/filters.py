"""Filters and tags that every template has."""

from datetime import datetime
from decimal import Decimal
from functools import lru_cache

from django import template
from django.template import RequestContext
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from fairmark.common import numbers, times
from fairmark.common.http import site_link
from fairmark.common.markup import markdown_parser

register = template.Library()
register.filter("exact", numbers.exact)
register.filter("moment", times.moment)
register.filter("deadline", times.deadline)

# A whole class reads the same instructions, so they are converted once.
_markdown = lru_cache(maxsize=64)(markdown_parser().render)


@register.simple_tag(takes_context=True)
def tab(context: RequestContext, label: str, route: str, *arguments: object, also: str = "") -> SafeString:
    """A link that is marked as current on its own page, and on the routes that `also` names."""
    here = context.request.resolver_match
    current = "page" if here and here.url_name in (route, *also.split()) else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', reverse(route, args=arguments), current, label)


@register.simple_tag(takes_context=True)
def sort_header(context: RequestContext, column: str, label: str, classes: str = "") -> SafeString:
    """A column's heading, which sorts by it, and then the other way. "-grade" begins with the highest."""
    name, sort = column.removeprefix("-"), context["sort"]
    direction = {name: "ascending", f"-{name}": "descending"}.get(sort, "none")
    query = context.request.GET.copy()
    query["sort"] = {"ascending": f"-{name}", "descending": name}.get(direction, column)
    query.pop("page", None)
    heading = '<th scope="col" class="{}" aria-sort="{}"><a href="?{}">{}</a></th>'
    return format_html(heading, classes, direction, query.urlencode(), label)


@register.simple_tag(takes_context=True)
def full_url(context: RequestContext, route: str, *arguments: object) -> str:
    return site_link(context.request, reverse(route, args=arguments))


@register.filter
def markdown(text: str) -> SafeString:
    return SafeString(_markdown(text))


@register.filter
def grade(value: Decimal | None) -> str:
    return "–" if value is None else str(numbers.rounded(value))


@register.filter
def signed(value: Decimal) -> str:
    return f"{numbers.rounded(value):+}".replace("-", "−")


@register.filter
def to_the_second(when: datetime, zone: str) -> str:
    return times.moment(when, zone, seconds=True)
