"""What an author says of a review that they received. Neither moves a grade."""

from datetime import datetime

from fairmark.reviews.models import Review


def review_mark_helpful(review: Review, *, is_helpful: bool) -> None:
    Review.objects.filter(pk=review.pk).update(is_helpful=is_helpful)


def review_report(review: Review, *, reason: str, now: datetime) -> None:
    """The first report stands, so that staff who have decided are not asked again."""
    Review.objects.filter(pk=review.pk, reported_at=None).update(report=reason, reported_at=now)
