"""One round's reviews, in the form that the model works on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairmark.grading.consensus.groups import group_mean, group_sum
from fairmark.grading.consensus.types import Floats, Ints, Round

# Even a class that uses only two grades is taken to be able to tell tenths of the scale apart.
COARSEST_STEP = 0.1
# In standard deviations of log length. Padding a review beyond this buys no more weight.
LONGEST_THAT_COUNTS = 2.0


@dataclass(frozen=True)
class Reviews:
    """Parallel arrays sorted by reviewer. Submissions and reviewers without a review are left out."""

    submission_ids: Ints  # the round's number for each submission here
    reviewer_ids: Ints  # the course's number for each reviewer here
    submission: Ints  # per review from here on; an index into `submission_ids`
    reviewer: Ints  # an index into `reviewer_ids`
    grade: Floats  # from 0 to 1
    length: Floats  # of the text, as a standard score within the round

    @classmethod
    def of(cls, round_: Round) -> Self:
        order = np.lexsort((round_.submission, round_.reviewer))
        submission_ids, submission = np.unique(round_.submission[order], return_inverse=True)
        reviewer_ids, reviewer = np.unique(round_.reviewer[order], return_inverse=True)
        grade = as_fraction(round_.grade[order], round_)
        characters = np.array([len(text.strip()) for text in round_.text])
        return cls(submission_ids, reviewer_ids, submission, reviewer, grade, _length_scores(characters[order]))

    @property
    def end(self) -> Floats:
        """1 for full marks, -1 for the lowest grade, 0 between them."""
        return (self.grade >= 1).astype(np.float64) - (self.grade <= 0)

    @property
    def rounding_variance(self) -> float:
        """What rounding to the grades in use adds: two reviewers who both say 7 have not agreed to the last digit."""
        step = np.diff(np.unique(self.grade)).min(initial=COARSEST_STEP)
        return float(step**2 / 12)

    def submission_sum(self, values: Floats) -> Floats:
        return group_sum(self.submission, values)

    def submission_mean(self, values: Floats, weights: Floats | None = None) -> Floats:
        return group_mean(self.submission, values, len(self.submission_ids), weights)


def as_fraction(points: Floats, round_: Round) -> Floats:
    return (points - round_.bottom) / (round_.top - round_.bottom)


def _length_scores(characters: Ints) -> Floats:
    if np.ptp(characters) == 0:
        return np.zeros(len(characters))
    log_length = np.log1p(characters)
    scores: Floats = (log_length - log_length.mean()) / log_length.std()
    return scores.clip(-LONGEST_THAT_COUNTS, LONGEST_THAT_COUNTS)
