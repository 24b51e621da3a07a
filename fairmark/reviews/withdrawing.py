"""Taking reviews out of a submission's grade, through no fault of their reviewers."""

from django.db import transaction
from django.db.models import QuerySet

from fairmark.reviews.allocation import likelihood_set
from fairmark.reviews.models import Review


@transaction.atomic
def reviews_withdraw(reviews: QuerySet[Review]) -> int:
    """Their words and scores are kept, and so is the credit for one that was finished. Return how many."""
    standing = Review.objects.filter(pk__in=reviews.values("pk")).exclude(state=Review.State.WITHDRAWN)
    locked = list(standing.select_for_update(no_key=True).order_by("submission_id"))
    for review in locked:
        likelihood_set(review, 0)
        review.state, review.grade, review.rank = Review.State.WITHDRAWN, None, None
        review.revision += 1
        review.save(update_fields=["state", "grade", "rank", "revision"])
    return len(locked)
