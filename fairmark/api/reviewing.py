from uuid import UUID

from django.db import transaction
from rest_framework import serializers

from fairmark.api.operations import ApiRequest, operation, sent
from fairmark.api.review_shapes import OwnReviewSerializer, ReviewSerializer
from fairmark.api.scoring import Scored, scores_in_order
from fairmark.api.shapes import Shape
from fairmark.common.forms import MAX_COMMENT_CHARACTERS, MAX_REASON_CHARACTERS
from fairmark.courses.policy import STUDENTS, Seat, require_reviewing, seat_or_404
from fairmark.courses.schedule import Phase
from fairmark.drafts.services import draft_spend
from fairmark.reviews.allocation import MAX_REVIEWS, review_claim
from fairmark.reviews.marks import with_marks
from fairmark.reviews.models import Review
from fairmark.reviews.policy import own_review_or_404
from fairmark.reviews.services import review_decline, review_submit
from fairmark.reviews.standing import Standing, standing


class Submit(Scored):
    comment = serializers.CharField(max_length=MAX_COMMENT_CHARACTERS, allow_blank=True)
    rank = serializers.IntegerField(
        min_value=1,
        max_value=MAX_REVIEWS,
        required=False,
        allow_null=True,
        help_text="The place among your reviews, 1 the best. Without it, the place follows from the grades.",
    )


class Decline(Shape):
    reason = serializers.CharField(max_length=MAX_REASON_CHARACTERS)


class StandingSerializer(Shape):
    done = serializers.IntegerField(source="duty.done")
    due = serializers.IntegerField(source="duty.due")
    can_start = serializers.BooleanField()
    has_practice_left = serializers.BooleanField()
    obstacle = serializers.CharField(allow_null=True)
    reviews = ReviewSerializer(many=True)


@operation(gives=StandingSerializer)
def progress(request: ApiRequest, assignment_id: UUID) -> Standing:
    """Students: your reviews, and how many are due. 409 until reviewing starts."""
    seat, now = seat_or_404(request.user, assignment_id, STUDENTS), request.received_at
    if seat.phase(now) in (Phase.UPCOMING, Phase.SUBMITTING):
        require_reviewing(seat, now)
    found = standing(seat, now)
    with_marks(found.reviews, seat.assignment.rubric)
    return found


@operation(gives=OwnReviewSerializer, other_answers=((204, None),))
def next_review(request: ApiRequest, assignment_id: UUID) -> Review | None:
    """Students: your open review, or a new one. 204 when there is nothing for you to review."""
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    claimed = review_claim(seat, now=request.received_at)
    return _loaded(seat, claimed) if claimed else None


@operation(gives=OwnReviewSerializer)
def read(request: ApiRequest, review_id: UUID) -> Review:
    """Students: one of your reviews, with the anonymous submission."""
    return _loaded(*own_review_or_404(request.user, review_id))


@operation(takes=Submit, gives=OwnReviewSerializer)
def submit(request: ApiRequest, review_id: UUID) -> Review:
    """Students: hand in your review. Until the deadline, sending it again revises it."""
    seat, review = own_review_or_404(request.user, review_id)
    body, number = sent(request), review.number
    scores = scores_in_order(body, seat.assignment.rubric)
    with transaction.atomic():
        submitted = review_submit(
            seat,
            number,
            comment=body["comment"],
            points={number: [points for _, points, _ in scores]},
            criterion_comments=[comment for criterion, _, comment in scores if criterion],
            places={number: body["rank"]} if body.get("rank") else {},
            now=request.received_at,
        )
        draft_spend(seat, review.draft_name)
    return _loaded(seat, submitted)


@operation(takes=Decline, gives=OwnReviewSerializer)
def decline(request: ApiRequest, review_id: UUID) -> Review:
    """Students: close your review without a grade."""
    seat, review = own_review_or_404(request.user, review_id)
    return _loaded(seat, review_decline(seat, review.number, **sent(request), now=request.received_at))


def _loaded(seat: Seat, review: Review) -> Review:
    review.assignment = seat.assignment
    return with_marks([review], seat.assignment.rubric)[0]
