from typing import Any

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from fairmark.common.admin import ReadOnlyAdmin
from fairmark.jobs.models import Job
from fairmark.jobs.services import jobs_retry
from fairmark.operations.models import Pulse, Role
from fairmark.operations.pulses import live_pulses
from fairmark.operations.readiness import ADVICE, readiness

FAILURES_SHOWN = 50


@admin.register(Pulse)
class StatusAdmin(ReadOnlyAdmin):
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        failed, now = Job.objects.filter(state=Job.State.FAILED), timezone.now()
        if request.method == "POST":
            chosen = [number for number in request.POST.getlist("job") if number.isdecimal() and len(number) < 19]
            self.message_user(
                request, _("Queued again: %(count)d.") % {"count": jobs_retry(failed.filter(pk__in=chosen))}
            )
            return HttpResponseRedirect(request.path)
        pulses = live_pulses(now).filter(role__in=Role.values).order_by("host", "role")
        context = {
            "title": _("Status"),
            "troubles": [ADVICE[name] for name, works in readiness(now).items() if not works],
            "pulses": [(pulse, Role(pulse.role).label) for pulse in pulses],
            "sends_mail": settings.SENDS_MAIL,
            "failed": failed.order_by("-finished_at")[:FAILURES_SHOWN],
            "failed_count": failed.count(),
        }
        return render(request, "operations/status.html", self.admin_site.each_context(request) | context)
