from django.contrib import admin

from fairmark.common.admin import ReadOnlyAdmin
from fairmark.reviews.models import Review


@admin.register(Review)
class ReviewAdmin(ReadOnlyAdmin):
    exclude = ["version", "likelihood", "revision"]
    list_display = ["reviewer", "assignment", "number", "state", "assigned_at", "finished_at"]
    list_filter = ["state", "assignment__course"]
    search_fields = ["reviewer__name", "reviewer__login", "assignment__title"]
