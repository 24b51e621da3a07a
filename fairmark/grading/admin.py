from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from fairmark.common.admin import ReadOnlyAdmin
from fairmark.grading.models import Run


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    fields = ["assignment", "method", "parameters", "job", "created_at", "finished_at"]
    list_display = ["assignment", "method", "state", "created_at", "finished_at"]
    list_select_related = ["assignment", "job"]
    list_filter = ["job__state", "method"]
    search_fields = ["assignment__title", "assignment__course__title"]
    ordering = ["-created_at"]

    @admin.display(description=_("state"), ordering="job__state")
    def state(self, run: Run) -> str:
        return run.job.get_state_display()
