"""Who reviews what. docs/allocation.md has the reasons and the measurements."""

from fairmark.reviews.allocation.counts import GRADED, likelihood_set
from fairmark.reviews.allocation.holds import holds_release, holds_release_overtaken
from fairmark.reviews.allocation.picking import MAX_REVIEWS, MAX_REVIEWS_DUE, may_review_more, review_claim
from fairmark.reviews.allocation.records import records_update

__all__ = [
    "GRADED",
    "MAX_REVIEWS",
    "MAX_REVIEWS_DUE",
    "holds_release",
    "holds_release_overtaken",
    "likelihood_set",
    "may_review_more",
    "records_update",
    "review_claim",
]
