"""What the course remembers of its reviewers from round to round."""

import numpy as np

from fairmark.grading.consensus.calibrated import noise
from fairmark.grading.consensus.calibrated.gaussian import Gaussian
from fairmark.grading.consensus.calibrated.peers import PeerFit, ReviewerEvidence
from fairmark.grading.consensus.calibrated.reviews import Reviews
from fairmark.grading.consensus.groups import group_sum, ratio
from fairmark.grading.consensus.types import Floats

# The share of a reviewer's record that is kept each time they review again. People change over a term.
KEPT = 0.95


class History:
    def __init__(self, reviewers: int) -> None:
        self._bias_evidence = Gaussian.blank(reviewers)
        self._log_by_kind = np.zeros((reviewers, noise.KINDS))
        # A gap is a reviewer's grade less the submission's final one.
        self._reviews, self._at_ends, self._gap_sum, self._gap_squares = np.zeros((4, reviewers))
        self._noise_variance = np.full(reviewers, np.nan)

    def evidence_on(self, reviews: Reviews) -> ReviewerEvidence:
        ids = reviews.reviewer_ids
        return ReviewerEvidence(self._bias_evidence[ids] * KEPT, self._log_by_kind[ids] * KEPT)

    def record(self, reviews: Reviews, fit: PeerFit, final_grades: Floats) -> None:
        ids = reviews.reviewer_ids
        self._bias_evidence[ids] = fit.evidence.bias
        self._log_by_kind[ids] = fit.evidence.log_by_kind
        self._noise_variance[ids] = noise.typical_variance(fit.beliefs.kinds) + reviews.rounding_variance
        gaps = reviews.grade - final_grades[reviews.submission]
        for total, values in (
            (self._reviews, np.ones_like(gaps)),
            (self._at_ends, np.abs(reviews.end)),
            (self._gap_sum, gaps),
            (self._gap_squares, gaps**2),
        ):
            total[ids] = KEPT * total[ids] + group_sum(reviews.reviewer, values)

    @property
    def generosity(self) -> Floats:
        """How far each reviewer's grades lie above the final ones, counting in one review at the class's average.

        This is the bias that people are shown. Stage 1's is relative to the other reviewers and reaches beyond the
        ends of the scale: for someone who always gives full marks it can be half of the scale.
        """
        average = self._gap_sum.sum() / max(self._reviews.sum(), 1)
        return ratio(self._gap_sum + average, np.where(self._reviews > 0, self._reviews + 1, 0))

    @property
    def precision(self) -> Floats:
        """One over each reviewer's noise variance.

        Stage 1 cannot see noise in a grade at an end of the scale, and takes someone who always gives full marks to
        be as steady as anyone. For that share of a reviewer's grades, the scatter of their gaps sets a limit.
        """
        scatter = ratio(self._gap_squares, self._reviews) - ratio(self._gap_sum, self._reviews) ** 2
        variance: Floats = np.maximum(self._noise_variance, ratio(self._at_ends, self._reviews) * scatter)
        return 1 / variance
