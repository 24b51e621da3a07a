"""Simulated classes, in which every submission's true grade is known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from fairmark.grading.consensus.types import Course, Floats, Ints, Round

STAFF_SHARE = 0.15
SABTXT_BIASES = {"syn-asymbias": (0, 20), "syn-symbias": (-10, 10), "syn-unbias": (0, 0)}


@dataclass(frozen=True)
class SimulatedClass:
    course: Course
    truth: list[Floats]  # per round and submission

    def with_rounds(self, rounds: Iterable[Round]) -> SimulatedClass:
        return SimulatedClass(Course(list(rounds), self.course.reviewers), self.truth)


def allocate(students: int, reviews: int, rng: Generator) -> tuple[Ints, Ints]:
    """Submission and reviewer per review. Everyone gives and gets `reviews`, never to themselves or twice."""
    circle = rng.permutation(students)
    steps = 1 + rng.choice(students - 1, reviews, replace=False)
    seats = (np.argsort(circle)[:, None] + steps) % students
    return np.repeat(np.arange(students), reviews), np.sort(circle[seats], axis=1).ravel()


def spot_checked(truth: Floats, share: float, rng: Generator) -> Floats:
    """Staff grades for a random share of the submissions."""
    return np.where(rng.permutation(len(truth)) < round(share * len(truth)), truth, np.nan)


def simulated_round(
    top: float, staff: Floats, submission: Ints, reviewer: Ints, grade: Floats, text: Sequence[str] = ()
) -> Round:
    unknown = np.full(len(grade), np.nan)
    return Round(0, top, staff, submission, reviewer, grade.clip(0, top), text or [""] * len(grade), unknown, unknown)


def crowdgrader_class(shape: float, rng: Generator, students: int = 50) -> SimulatedClass:
    """One run of CrowdGrader's Table 2, in the middle of a scale so wide that its ends hardly matter."""
    truth = rng.normal(50, 1, students)
    # The paper calls the Gamma draw a variance, but its table reproduces only with the square as standard deviation.
    deviation = rng.gamma(shape, 0.4, students) ** 2
    submission, reviewer = allocate(students, 6, rng)
    grade = rng.normal(truth[submission], deviation[reviewer])
    round_ = simulated_round(100, np.full(students, np.nan), submission, reviewer, grade)
    return SimulatedClass(Course([round_], students), [truth])


def sabtxt_class(
    biases: tuple[float, float],
    rng: Generator,
    students: int = 90,
    assignments: int = 30,
    reviews: int = 5,
    *,
    with_text: bool = False,
) -> SimulatedClass:
    """SABTXT's synthetic class. The paper's has no text; with it, a review's noise falls as its length grows."""
    # The paper calls 2 to 20 a variance, but its table reproduces only with that as the standard deviation.
    bias, deviation = rng.uniform(*biases, students), rng.uniform(2, 20, students)
    truths = [rng.uniform(50, 100, students) for _ in range(assignments)]
    rounds = []
    for truth in truths:
        submission, reviewer = allocate(students, reviews, rng)
        effort = rng.lognormal(0, 0.6, len(reviewer)) if with_text else np.ones(len(reviewer))
        grade = rng.normal(truth[submission] + bias[reviewer], deviation[reviewer] / np.sqrt(effort))
        text = ["word " * round(40 * each) for each in effort] if with_text else []
        rounds.append(simulated_round(100, spot_checked(truth, STAFF_SHARE, rng), submission, reviewer, grade, text))
    return SimulatedClass(Course(rounds, students), truths)


def whole_mark_class(
    rng: Generator, students: int = 100, reviews: int = 5, *, noise: float = 1.0, full_marks: float = 0.0
) -> SimulatedClass:
    """Honest reviewers who give whole marks out of 10, each with a bias and a noise of their own.

    The share `full_marks` of the work is flawless, and easier to judge than the rest.
    """
    flawless = rng.random(students) < full_marks
    truth = np.where(flawless, 10, rng.normal(7, 1.7, students).clip(0, 10).round())
    bias, deviation = rng.normal(0.3, noise / 2, students), noise * rng.lognormal(0, 0.3, students)
    submission, reviewer = allocate(students, reviews, rng)
    error = rng.normal(bias[reviewer], deviation[reviewer]) * np.where(flawless[submission], 0.6, 1)
    grade = (truth[submission] + error).round()
    round_ = simulated_round(10, spot_checked(truth, STAFF_SHARE, rng), submission, reviewer, grade)
    return SimulatedClass(Course([round_], students), [truth])
