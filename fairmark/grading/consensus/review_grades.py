"""How well each reviewer reviewed, from 0 to 1.

`crowdgrader` and `random-baseline` are from de Alfaro and Shavlovsky (2013), section 7.1.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairmark.grading.consensus.fair import fair
from fairmark.grading.consensus.groups import group_mean
from fairmark.grading.consensus.methods import with_staff_grades
from fairmark.grading.consensus.penalties import exclude_penalties
from fairmark.grading.consensus.rounds import comparable_reviews, in_canonical_order
from fairmark.grading.consensus.types import Consensus, Floats, MethodError, Round
from fairmark.language import gettext as _


@dataclass(frozen=True)
class ReviewGrade:
    name: str
    label: str
    summary: str  # for an instructor who chooses one
    explanation: str  # for a student who reads their grade
    compute: Callable[[Round, Consensus, int], Floats]


def _crowdgrader(round_: Round, consensus: Consensus, reviewers: int) -> Floats:
    return _against_baseline(round_, consensus, reviewers, (round_.top - round_.bottom) ** 2 / 3.125)


def _random_baseline(round_: Round, consensus: Consensus, reviewers: int) -> Floats:
    grades = consensus.grade[~np.isnan(consensus.grade)]
    # The mean squared gap between any review and any submission's grade, without forming the pairs.
    random_error = round_.grade.var() + grades.var() + (round_.grade.mean() - grades.mean()) ** 2
    return _against_baseline(round_, consensus, reviewers, float(random_error))


def _against_baseline(round_: Round, consensus: Consensus, reviewers: int, baseline: float) -> Floats:
    comparable = comparable_reviews(round_)
    gap = round_.grade - consensus.grade[round_.submission]
    error = group_mean(round_.reviewer[comparable], gap[comparable] ** 2, reviewers)
    # Where everyone gives the same grade, both errors are rounding noise and everyone is right.
    baseline = max(baseline, (1e-6 * (round_.top - round_.bottom)) ** 2)
    return 1 - np.sqrt(np.minimum(error / baseline, 1))


REVIEW_GRADES: dict[str, ReviewGrade] = {
    review_grade.name: review_grade
    for review_grade in (
        ReviewGrade(
            "fair",
            _("Fair"),
            _(
                "Rewards close grades that tell stronger from weaker work, and keeps an honest reviewer at half or "
                "more."
            ),
            _(
                "Each grade you gave was compared with the staff's grade, or else with the other reviewers' grades. "
                "You earn more the closer you were, and the better you told stronger work from weaker work."
            ),
            fair,
        ),
        ReviewGrade(
            "crowdgrader",
            _("CrowdGrader"),
            _(
                "Generous: measures error against the whole scale, so giving everyone the same grade earns nearly as "
                "much."
            ),
            _("Your review grade is higher the closer your grades were to the grades that those submissions received."),
            _crowdgrader,
        ),
        ReviewGrade(
            "random-baseline",
            _("Against a random grader"),
            _("Harsh: measures error against a random grader's, and can give an honest reviewer 0."),
            _(
                "Your review grade shows how much closer your grades were to the grades that those submissions "
                "received than grades picked at random from the class would have been."
            ),
            _random_baseline,
        ),
    )
}
DEFAULT_REVIEW_GRADE = "fair"


def review_grades(round_: Round, consensus: Consensus, reviewers: int, name: str = DEFAULT_REVIEW_GRADE) -> Floats:
    """Per reviewer; NaN for one with no review that can be compared with another review or a staff grade.

    `consensus` must not contain staff grades yet: the reviews of a penalised submission are compared with its estimate.
    """
    if name not in REVIEW_GRADES:
        raise MethodError(
            _("There is no review grade %(name)r. Choose from %(names)s.")
            % {"name": name, "names": ", ".join(REVIEW_GRADES)}
        )
    round_ = exclude_penalties(round_)
    if not comparable_reviews(round_).any():
        return np.full(reviewers, np.nan)
    return REVIEW_GRADES[name].compute(in_canonical_order(round_), with_staff_grades(round_, consensus), reviewers)
