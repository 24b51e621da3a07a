"""The students' own pages, drawn for staff around an invented student."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from fairmark.accounts.http import Request
from fairmark.appeals.selectors import right_to_appeal
from fairmark.courses.policy import STAFF, seat_or_404
from fairmark.courses.schedule import Phase
from fairmark.portal.preview import (
    PreviewSeat,
    finished_review,
    invented_feedback,
    invented_standing,
    invented_version,
    preview_seat,
)
from fairmark.reviews.forms import ReviewForm
from fairmark.reviews.models import Review
from fairmark.selfassessment.selectors import own_assessment
from fairmark.submissions.forms import SubmissionForm
from fairmark.teams.standing import own_team


@dataclass(frozen=True)
class Stop:
    """A link of the banner."""

    label: str
    path: str
    stands_for: str = ""  # the students' address whose links and buttons lead here instead


@require_safe
def assignment(request: Request, assignment_id: UUID, phase: str) -> HttpResponse:
    if phase not in Phase.values:
        raise Http404
    seat = _seat_or_404(request, assignment_id, Phase(phase))
    now = seat.assignment.reviews_close_at if seat.has_handed_in else seat.assignment.opens_at
    context: dict[str, Any] = {"team": own_team(seat, now)}
    if seat.has_handed_in:
        version = invented_version(seat)
        context |= {"version": version, "self_assessment": own_assessment(seat, version, now)}
    if seat.shown in (Phase.REVIEWING, Phase.GRADING):
        context["standing"] = invented_standing(seat)
    if seat.shown is Phase.PUBLISHED:
        feedback = invented_feedback(seat)
        context |= {"feedback": feedback, "right": right_to_appeal(seat, feedback.grade, now)}
    return _page(request, seat, "portal/assignment.html", context)


@require_safe
def submit(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = _seat_or_404(request, assignment_id, Phase.SUBMITTING)
    return _page(request, seat, "submissions/submit.html", {"form": SubmissionForm(None, None, current=None)})


@require_safe
def review(request: Request, assignment_id: UUID) -> HttpResponse:
    """Their second, if so many are due, since only then is there a ranking."""
    seat = _seat_or_404(request, assignment_id, Phase.REVIEWING)
    earlier = [finished_review(seat, 1)] if seat.assignment.reviews_due > 1 else []
    open_review = Review(assignment=seat.assignment, number=len(earlier) + 1)
    form = ReviewForm(None, assignment=seat.assignment, review=open_review, reviews=earlier)
    context = {"review": open_review, "form": form, "is_open": True, "can_hand_in": True}
    return _page(request, seat, "reviews/review.html", context)


def _seat_or_404(request: Request, assignment_id: UUID, phase: Phase) -> PreviewSeat:
    return preview_seat(seat_or_404(request.user, assignment_id, STAFF).assignment, phase)


def _page(request: Request, seat: PreviewSeat, template: str, context: dict[str, Any]) -> HttpResponse:
    stops = _stops(seat)
    shown = next(stop.label for stop in stops if stop.path == request.path)
    context |= {"previewed": template, "seat": seat, "phase": seat.shown, "stops": stops, "shown": shown}
    return render(request, "portal/preview.html", context)


def _stops(seat: PreviewSeat) -> list[Stop]:
    def path(route: str, *more: str) -> str:
        return reverse(route, args=[seat.assignment.pk, *more])

    stops = []
    for phase in Phase:
        stands_for = path("assignment") if phase is seat.shown else ""
        stops.append(Stop(str(phase.label), path("preview-assignment", phase), stands_for))
        if phase is Phase.SUBMITTING:
            stops.append(Stop(_("Hand-in form"), path("preview-submit"), path("submit")))
        if phase is Phase.REVIEWING:
            stops.append(Stop(_("Review form"), path("preview-review"), path("review-start")))
    return stops
