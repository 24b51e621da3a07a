from typing import Any

from django.http import HttpRequest

from fairmark.common.admin_filters import PlainFiltersAdmin


class ReadOnlyAdmin(PlainFiltersAdmin):
    """For rows that only the application's own services may change."""

    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
