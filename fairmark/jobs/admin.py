from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from fairmark.common.admin import ReadOnlyAdmin
from fairmark.jobs.models import Job
from fairmark.jobs.services import jobs_retry


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "state", "progress", "attempts", "created_at", "finished_at", "error"]
    list_filter = ["state", "kind", "created_at"]
    search_fields = ["kind", "error", "arguments"]
    actions = ["retry"]

    @admin.action(description=_("Try the selected failed jobs again"))
    def retry(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        self.message_user(request, gettext("Queued again: %(count)d.") % {"count": jobs_retry(jobs)})
