"""Each view authorises one kind of reader. `_answer` then serves them all alike."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from fairmark.accounts.http import Request
from fairmark.courses.policy import ANYONE, STAFF, STUDENTS, seat_or_404
from fairmark.grading.feedback import published_grade
from fairmark.practice.policy import sample_or_404
from fairmark.reviews.models import Review
from fairmark.reviews.policy import own_review_or_404
from fairmark.submissions.anonymity import anonymity_of
from fairmark.submissions.models import Version
from fairmark.submissions.selectors import own_version, submissions_in_sight
from fairmark.viewer.rendering.isolation import Busy
from fairmark.viewer.selectors import comments_for_author
from fairmark.viewer.sheets import sheet_at_hand, sheet_made
from fairmark.viewer.works import Work, work_for_staff, work_of_author, work_of_review, work_of_sample


@require_safe
def reviewed(request: Request, review_id: UUID) -> HttpResponse:
    seat, review = own_review_or_404(request.user, review_id)
    if review.state == Review.State.WITHDRAWN:
        raise Http404
    work = work_of_review(seat, review, request.received_at)
    return _answer(request, work, "viewer/page.html", seat=seat, title=review.label, review=review)


@require_safe
def preview(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    version = own_version(seat)
    if version is None:
        raise Http404
    work, phase = work_of_author(seat, version, request.path), seat.phase(request.received_at)
    return _answer(request, work, "viewer/preview.html", seat=seat, phase=phase, anonymity=anonymity_of(seat, version))


@require_safe
def commented(request: Request, assignment_id: UUID, version_id: int) -> HttpResponse:
    """An author reads the comments in place."""
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    grade = published_grade(seat)
    if grade is None:
        raise Http404
    version = get_object_or_404(Version, pk=version_id, submission=grade.result.submission_id)
    comments = [comment for comment in comments_for_author(grade) if comment.review.version_id == version.pk]
    work = work_of_author(seat, version, request.path, comments)
    return _answer(request, work, "viewer/page.html", seat=seat, title=_("Comments in your work"))


@require_safe
def for_staff(request: Request, assignment_id: UUID, version_id: int, with_comments: bool = False) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    version = get_object_or_404(Version, pk=version_id, submission__in=submissions_in_sight(seat))
    work = work_for_staff(seat, version, with_comments=with_comments)
    title = _("Version %(number)s of the work") % {"number": version.number}
    return _answer(request, work, "viewer/page.html", seat=seat, title=title)


@require_safe
def sample(request: Request, assignment_id: UUID, sample_id: int) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, ANYONE)
    work = work_of_sample(seat, sample_or_404(seat, sample_id, request.received_at))
    return _answer(request, work, "viewer/page.html", seat=seat, title=_("Practice sample"))


def _answer(request: Request, work: Work, template: str, **context: Any) -> HttpResponse:
    """One picture, one part, or a page with the whole work, in which the part that is asked for is open."""
    asked = None
    if "file" in request.GET:
        part, member = work.part(_number(request, "file")), _number(request, "member")
        if "picture" in request.GET:
            try:
                return HttpResponse(part.picture(member, _number(request, "picture")), content_type="image/webp")
            except Busy:
                return HttpResponse(status=429, headers={"Retry-After": "2"})  # a 503 would be logged as a failure
        asked = sheet_made(work, part, member, as_source="source" in request.GET)
        if "alone" in request.GET:
            return render(request, "viewer/alone.html", {"sheet": asked})
    sheets = [asked if asked and asked.part is part else sheet_at_hand(work, part) for part in work.parts]
    return render(request, template, context | {"work": work, "sheets": sheets, "is_whole_page": True})


def _number(request: Request, name: str) -> int:
    given = request.GET.get(name, "0")
    if not (given.isdecimal() and len(given) < 7):
        raise Http404
    return int(given)
