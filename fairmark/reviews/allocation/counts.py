"""The two columns that submissions are picked by: their likely reviews, and their reviewers' precision."""

from django.db.models import F, FloatField, OuterRef, Subquery, Sum
from django.db.models.functions import Coalesce

from fairmark.common.query_cache import UpdateSpec, cached_update, save_fields
from fairmark.reviews.models import Review
from fairmark.submissions.models import Submission, lot

GRADED = 100  # likely reviews are counted in hundredths


def likelihood_set(review: Review, likelihood: int, *changed: str) -> None:
    """Change what a locked review counts for, and save that with any other fields that have `changed`."""
    change, review.likelihood = likelihood - review.likelihood, likelihood
    if change or changed:
        save_fields(review, "likelihood", *changed)
    if change:
        recount(review.submission_id, change)


def recount(submission_id: int, change: int = 0) -> None:
    """Add to the likely reviews, and work out the tiebreak from the reviews as they are saved."""
    # A new lot each time, or the same submissions would keep going to the same runs of reviewers.
    _counts_update(submission_id, change, lot())


@cached_update
def _counts_update(submission_id: int, change: int, new_lot: float) -> UpdateSpec:
    reviews = Review.objects.filter(submission=OuterRef("pk")).values("submission")
    edges = reviews.annotate(total=Sum(F("reviewer__record__edge") * F("likelihood"), output_field=FloatField()))
    tiebreak = Coalesce(Subquery(edges.values("total")), 0.0) / GRADED + new_lot
    return Submission.objects.filter(pk=submission_id), {
        "likely_reviews": F("likely_reviews") + change,
        "tiebreak": tiebreak,
    }
