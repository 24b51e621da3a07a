"""Walks through a course once, so the time is linear in its reviews and later work never moves an earlier grade."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairmark.grading.consensus.calibrated.history import History
from fairmark.grading.consensus.calibrated.peers import fit_peers
from fairmark.grading.consensus.calibrated.reviews import Reviews, as_fraction
from fairmark.grading.consensus.calibrated.staff_scale import StaffScale
from fairmark.grading.consensus.rounds import wanted_rounds
from fairmark.grading.consensus.types import Consensus, Course, Floats, Options, Round

# Half of a 90% interval, in standard deviations. Errors have heavier tails than a normal distribution, for which it
# would be 1.64; this is Student's t with 6 degrees of freedom.
HALF_INTERVAL = 1.59


def calibrated(course: Course, options: Options, /) -> Iterator[Consensus]:
    """Grades on the staff's scale with 90% intervals, and each reviewer's bias and precision.

    A submission without a review is NaN, and so is a reviewer who has not reviewed yet.
    """
    history, staff_scale = History(course.reviewers), StaffScale()
    # Rounds that nobody asked for are fitted too: they are the history.
    for index, round_options in wanted_rounds(course, replace(options, first=0)):
        round_ = course.rounds[index]
        grade, half_interval, quality = np.full((3, len(round_.staff)), np.nan)
        if len(round_.grade):
            reviews = Reviews.of(round_)
            staff = as_fraction(round_.staff[reviews.submission_ids], round_)
            fit = fit_peers(reviews, history.evidence_on(reviews), round_options.progress)
            predicted = staff_scale.grade(reviews, fit, staff, is_practice=round_.is_practice)
            within_scale = predicted.mean.clip(0, 1)
            history.record(reviews, fit, np.where(np.isnan(staff), within_scale, staff))
            grade[reviews.submission_ids] = within_scale
            half_interval[reviews.submission_ids] = HALF_INTERVAL * predicted.deviation
            quality[reviews.submission_ids] = fit.beliefs.quality.mean.clip(0, 1)
        if index >= options.first:
            yield _in_points(round_, grade, half_interval, quality, history)


def _in_points(round_: Round, grade: Floats, half_interval: Floats, quality: Floats, history: History) -> Consensus:
    span = round_.top - round_.bottom
    return Consensus(
        grade=round_.bottom + span * grade,
        low=round_.bottom + span * (grade - half_interval).clip(min=0),
        high=round_.bottom + span * (grade + half_interval).clip(max=1),
        bias=span * history.generosity,
        precision=history.precision / span**2,
        second_opinion=round_.bottom + span * quality,
    )
