from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from fairmark.common.admin import ReadOnlyAdmin
from fairmark.submissions.models import Version


@admin.register(Version)
class VersionAdmin(ReadOnlyAdmin):
    """Lets the administrator look up a receipt."""

    fields = ["submission", "number", "sent_by", "received_at", "receipt", "text"]
    list_display = ["receipt", "sent_by", "assignment", "number", "received_at"]
    list_select_related = ["sent_by", "submission__assignment"]
    list_filter = ["received_at", "submission__assignment__course"]
    search_fields = ["sent_by__name", "sent_by__login", "submission__assignment__title"]

    @admin.display(description=_("receipt"))
    def receipt(self, version: Version) -> str:
        return version.receipt

    @admin.display(description=_("assignment"), ordering="submission__assignment")
    def assignment(self, version: Version) -> str:
        return str(version.submission.assignment)
