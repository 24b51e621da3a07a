from typing import Any

from django import template
from django.template import RequestContext

from fairmark.courses.policy import Seat
from fairmark.submissions.lateness import describe_late_penalty
from fairmark.submissions.models import PendingSubmission
from fairmark.submissions.pending_status import describe_failure, describe_pending
from fairmark.submissions.selectors import get_draft_uploads, get_pending, get_team_pending

register = template.Library()
register.filter("late_penalty", describe_late_penalty)


@register.inclusion_tag("submissions/_upload_status.html", takes_context=True, name="upload_status")
def render_upload_status(context: RequestContext, seat: Seat, *, is_form_page: bool = False) -> dict[str, Any]:
    """The team's pending submissions, and the student's failed one."""
    now, pending = context["request"].received_at, get_pending(seat)
    status: dict[str, Any] = {"seat": seat}
    if seat.assignment.team_size > 1:
        status["team_pending"] = get_team_pending(seat, now).exclude(student=seat.member).select_related("student")
    if pending and pending.is_active(now):
        status["progress"] = "" if is_form_page else describe_pending(seat, pending)
    elif pending and pending.state != PendingSubmission.State.COMPLETED:
        status["failure"] = describe_failure(seat, pending)
    return status


@register.inclusion_tag("submissions/_draft_files.html", name="draft_files")
def render_draft_files(seat: Seat) -> dict[str, Any]:
    return {"seat": seat, "uploads": get_draft_uploads(seat)}
