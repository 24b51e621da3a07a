from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from fairmark.accounts.models import User
from fairmark.common.http import get_first_or_404
from fairmark.common.query_cache import cached_lookup
from fairmark.courses.policy import STUDENTS, Seat, seat_or_404
from fairmark.reviews.models import Review
from fairmark.submissions.downloads import ReviewerFile, ready_reviewer_file
from fairmark.submissions.models import File


def own_review_or_404(user: User, review_id: UUID) -> tuple[Seat, Review]:
    """Someone else's review and a missing one look the same."""
    review = get_first_or_404(_own_review(user, review_id))
    return seat_or_404(user, review.assignment_id, STUDENTS), review


def own_review_and_list_or_404(user: User, review_id: UUID) -> tuple[Seat, Review, list[Review]]:
    """With all of the student's reviews for its assignment, in no more queries."""
    reviews = _own_reviews_beside(user, review_id)
    review = get_first_or_404([one for one in reviews if one.pk == review_id])
    return seat_or_404(user, review.assignment_id, STUDENTS), review, reviews


def reviewed_file_or_404(user: User, review_id: UUID, position: int) -> ReviewerFile:
    """The cleaned copy, never the original. One that is not ready is refused."""
    _, review = own_review_or_404(user, review_id)
    if review.state == Review.State.WITHDRAWN:
        raise Http404
    return ready_reviewer_file(get_object_or_404(File, version=review.version_id, position=position))


@cached_lookup
def _own_review(user: User, review_id: UUID) -> QuerySet[Review]:
    return Review.objects.filter(pk=review_id, reviewer__user=user)


@cached_lookup
def _own_reviews_beside(user: User, review_id: UUID) -> QuerySet[Review]:
    own = Review.objects.filter(pk=review_id, reviewer__user=user)
    reviewer, assignment = own.values("reviewer")[:1], own.values("assignment")[:1]
    return Review.objects.filter(reviewer=reviewer, assignment=assignment).order_by("number")
