"""Apply the rules of `consensus.contested` to stored reviews."""

from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db.models import Avg, Count, FloatField, Max, Min, Q
from django.db.models.functions import Cast

from fairmark.courses.models import Assignment
from fairmark.grading.consensus.contested import find_contradictions, is_mostly_declined
from fairmark.reviews.models import Review

REVIEW_COUNTS = {"declined": Count("state", filter=Q(state=Review.State.DECLINED)), "graded": Count("grade")}


class ContestedIds(NamedTuple):
    """Submission ids, including those that already have a staff grade."""

    mostly_declined: list[int]
    contradictory: list[int]


def find_contested_ids(assignment: Assignment) -> ContestedIds:
    grade = Cast("grade", FloatField())
    reviews = Review.objects.filter(submission__in=assignment.submissions.values("pk"))
    rows = reviews.values_list("submission").annotate(**REVIEW_COUNTS, low=Min(grade), high=Max(grade), mean=Avg(grade))
    mostly_declined, comparable = [], []
    for submission_id, declined_count, graded_count, *grades in rows:
        if is_mostly_declined(declined_count, graded_count):
            mostly_declined.append(submission_id)
        elif graded_count:
            comparable.append((submission_id, graded_count, *grades))
    columns = np.array(comparable, dtype=np.float64).reshape(-1, 5).T
    submission_ids, counts = columns[:2].astype(np.int64)
    minimum, maximum, mean = columns[2:] / float(assignment.top)
    return ContestedIds(mostly_declined, submission_ids[find_contradictions(counts, minimum, maximum, mean)].tolist())


def find_mostly_declined_ids(course_id: UUID) -> set[int]:
    """Submission ids in all of the course's assignments. Reads only the submissions that have a decline."""
    declined = Review.objects.filter(assignment__course=course_id, state=Review.State.DECLINED).values("submission")
    rows = Review.objects.filter(submission__in=declined).values_list("submission").annotate(**REVIEW_COUNTS)
    return {pk for pk, declined_count, graded_count in rows if is_mostly_declined(declined_count, graded_count)}
