from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from fairmark.common.http import search_words
from fairmark.common.searching import having_words

_OF_THE_SIDEBAR = {"exact", "isnull", "isempty", "gte", "lt"}


class PlainFiltersAdmin(admin.ModelAdmin[Any]):
    """Django takes any lookup from a list's address, and some, such as `in` with a huge number, fail in the driver."""

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        is_plain = "__" not in lookup or lookup.rpartition("__")[2] in _OF_THE_SIDEBAR
        return is_plain and "\0" not in value and super().lookup_allowed(lookup, value, request)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        words, fields = search_words(request), self.get_search_fields(request)
        return queryset.filter(having_words(words, *fields)) if fields else queryset, False
