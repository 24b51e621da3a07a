"""Small courses written out by hand."""

import numpy as np

from fairmark.grading.consensus.methods import grade_rounds
from fairmark.grading.consensus.types import Course, Options, Round

THOROUGH = "The second loop misses the empty case, because the index starts at one; try a test for it."
CURSORY = "Looks good to me."


def round_of(reviews, staff=None, *, submissions=None, bottom=0.0, top=10.0, text=None, rank=None, rating=None):
    """`reviews` are (submission, reviewer, grade), and `staff` maps submissions to grades."""
    staff = staff or {}
    submission, reviewer, grade = np.array(reviews, dtype=float).reshape(-1, 3).T
    if submissions is None:
        submissions = int(max([-1, *submission, *staff])) + 1

    def column(values):
        return np.full(len(grade), np.nan) if values is None else np.array(values, dtype=float)

    return Round(
        bottom=bottom,
        top=top,
        staff=np.array([staff.get(index, np.nan) for index in range(submissions)], dtype=float),
        submission=submission.astype(np.int64),
        reviewer=reviewer.astype(np.int64),
        grade=grade,
        text=text or [""] * len(grade),
        rank=column(rank),
        rating=column(rating),
    )


def course_of(*rounds):
    return Course(rounds, 1 + int(max(round_.reviewer.max(initial=0) for round_ in rounds)))


def last_result(method, *rounds, **options):
    return grade_rounds(course_of(*rounds), method, Options(**options))[-1]


def rated_round(count=24):
    """Staff rated thorough reviews 9 and cursory ones 1. Their grades agree with staff, so nobody has a bias."""
    return round_of(
        [(index, index % 4, 7) for index in range(count)],
        text=[f"{THOROUGH if index % 2 else CURSORY} Part {index}." for index in range(count)],
        rating=[9 if index % 2 else 1 for index in range(count)],
    )
