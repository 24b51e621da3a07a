from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from fairmark.accounts.http import Request
from fairmark.common.http import back
from fairmark.courses.models import Assignment
from fairmark.courses.policy import STAFF, seat_or_404
from fairmark.grading.consensus.methods import METHODS
from fairmark.grading.draft import Draft
from fairmark.grading.runs import is_out_of_date, newest_run, run_request_by


@require_POST
def start(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    run_request_by(seat, now=request.received_at)
    return back(request)


def progress(request: Request, assignment_id: UUID) -> HttpResponse:
    """Polled while a run is under way. When it ends, the page that asked reloads."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    run = newest_run(seat.assignment)
    if run is None or not run.job.is_pending:
        return HttpResponseClientRefresh()
    return render(request, "grading/_run.html#run_progress", {"seat": seat, "newest_run": run})


def run_context(assignment: Assignment, draft: Draft | None, *, is_stale: bool | None = None) -> dict[str, Any]:
    """What a page needs to say where its grades come from, and to offer to compute them again."""
    if is_stale is None:
        is_stale = draft is not None and is_out_of_date(draft.run)
    return {
        "run": draft.run if draft else None,
        "is_out_of_date": is_stale,
        "newest_run": newest_run(assignment),
        "method": METHODS[draft.run.method] if draft else None,
        "chosen_method": METHODS[assignment.method],
    }
