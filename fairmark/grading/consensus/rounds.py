"""What the estimators share in walking through a course's rounds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fairmark.grading.consensus.penalties import exclude_penalties
from fairmark.grading.consensus.types import Consensus, Course, Estimator, Floats, Ints, Options, Round


def in_steps[Step](steps: Sequence[Step], options: Options) -> Iterator[tuple[Step, Options]]:
    """Each step, with options whose progress covers that step's part of the work."""
    for done, step in enumerate(steps):

        def progress(share: float, done: int = done) -> None:
            options.progress((done + share) / len(steps))

        yield step, replace(options, progress=progress)
        progress(1)


def wanted_rounds(course: Course, options: Options) -> Iterator[tuple[int, Options]]:
    return in_steps(range(options.first, len(course.rounds)), options)


def each_round_alone(grade_round: Callable[[Round, int], Consensus]) -> Estimator:
    """Makes an estimator of a function of one round and the number of reviewers."""

    def estimator(course: Course, options: Options, /) -> Iterator[Consensus]:
        for index, _ in wanted_rounds(course, options):
            yield grade_round(course.rounds[index], course.reviewers)

    return estimator


def review_counts(round_: Round) -> Ints:
    """Graded reviews per submission."""
    return np.bincount(round_.submission, minlength=len(round_.staff))


def gaps_to_staff(round_: Round, peers: Consensus) -> Floats:
    """Staff minus peers, for each submission that both graded. Penalties are excluded."""
    gaps = exclude_penalties(round_).staff - peers.grade
    return gaps[~np.isnan(gaps)]


def shifted_to_staff(round_: Round, peers: Consensus) -> Floats:
    gaps = gaps_to_staff(round_, peers)
    return (peers.grade + gaps.mean()).clip(round_.bottom, round_.top) if len(gaps) else peers.grade


def comparable_reviews(round_: Round) -> NDArray[np.bool_]:
    """Whether each review's submission also has another review or a staff grade."""
    return ((review_counts(round_) > 1) | ~np.isnan(round_.staff))[round_.submission]


def places(round_: Round) -> Floats:
    """Per review, a value that orders its reviewer's ranking, lowest for the best."""
    # A reviewer's own ranks count only if complete: a rank cannot be compared with a grade.
    has_gaps = np.isin(round_.reviewer, round_.reviewer[np.isnan(round_.rank)])
    return np.where(has_gaps, -round_.grade, round_.rank)


def in_canonical_order(round_: Round) -> Round:
    """Sums of floats depend on their order, and iterative methods magnify the difference."""
    key = round_.submission * (round_.reviewer.max(initial=0) + 1) + round_.reviewer
    if np.all(key[1:] > key[:-1]):
        return round_
    order = np.argsort(key, kind="stable")
    return replace(
        round_,
        submission=round_.submission[order],
        reviewer=round_.reviewer[order],
        grade=round_.grade[order],
        text=[round_.text[index] for index in order.tolist()],
        rank=round_.rank[order],
        rating=round_.rating[order],
    )
