"""Staff read the reviews, and judge them."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from fairmark.api.bodies import Body, Id
from fairmark.api.operations import ApiRequest, chosen, operation, sent
from fairmark.api.paging import page
from fairmark.api.review_shapes import StaffReviewSerializer
from fairmark.api.shapes import Shape
from fairmark.appeals.selectors import open_reports
from fairmark.courses.models import TeamMember
from fairmark.courses.policy import STAFF, Seat, seat_or_404
from fairmark.reviews.duty import declines, declines_that_do_not_count
from fairmark.reviews.exports import author_logins
from fairmark.reviews.marks import with_marks
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import reviews_in_sight
from fairmark.reviews.staff_forms import RatingForm
from fairmark.reviews.staff_services import decline_accept, review_hide, review_rate


class ReviewFilters(Shape):
    state = serializers.ChoiceField(Review.State.values, required=False)
    submission = Id(required=False)
    reviewer = serializers.CharField(source="reviewer__login", required=False, help_text="A login.")
    needs_staff = serializers.BooleanField(default=False, help_text="Only open reports, and declines to check.")


class Judgement(Body):
    form = RatingForm
    is_hidden = serializers.BooleanField(required=False, help_text="Its words, from the authors. Its grade counts.")
    decline_accepted = serializers.BooleanField(required=False)


@operation(lists=StaffReviewSerializer, filters=ReviewFilters)
def listing(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Staff: every review, with its reviewer and the authors."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    filters, reviews = chosen(request), _in_sight(seat)
    if filters.pop("needs_staff"):
        uncounted = declines_that_do_not_count(declines(seat.assignment))
        reviews = reviews.filter(Q(pk__in=open_reports(seat)) | Q(pk__in=uncounted))
    return page(request, reviews.filter(**filters), lambda found: _loaded(seat, found))


@operation(takes=Judgement, gives=StaffReviewSerializer)
def judge(request: ApiRequest, assignment_id: UUID, review_id: UUID) -> Review:
    """Staff: rate a review, hide or show its words, or accept its decline."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    review, body = get_object_or_404(_in_sight(seat), pk=review_id), sent(request)
    with transaction.atomic():
        if "rating" in body:
            review_rate(seat, review, rating=body["rating"])
        if "is_hidden" in body:
            review_hide(seat, review, is_hidden=body["is_hidden"])
        if "decline_accepted" in body:
            decline_accept(seat, review, accepted=body["decline_accepted"])
    review.refresh_from_db()
    return _loaded(seat, [review])[0]


def _in_sight(seat: Seat) -> QuerySet[Review]:
    return reviews_in_sight(seat).annotate(reviewer_login=F("reviewer__login"))


def _loaded(seat: Seat, reviews: list[Review]) -> list[Review]:
    authors = author_logins(TeamMember.objects.filter(team__submission__in={one.submission_id for one in reviews}))
    for review in reviews:
        vars(review)["authors"] = authors[review.submission_id]
    return with_marks(reviews, seat.assignment.rubric)
