"""Report to staff which unmarked staff grades a run would treat as penalties."""

from collections.abc import Iterable

import numpy as np
from django.db.models import Case, Count, FloatField, When
from django.db.models.functions import Cast

from fairmark.courses.models import Assignment
from fairmark.grading.consensus.penalties import MAX_PENALTY_GRADE, find_penalties_in_grades
from fairmark.grading.inputs import filter_input_reviews, find_withheld_ids
from fairmark.reviews.models import StaffGrade


def annotate_detected_penalties(assignment: Assignment, staff_grades: Iterable[StaffGrade | None]) -> None:
    """Set `is_detected_penalty` on each of `staff_grades`. Runs no query unless one is low enough to be a penalty."""
    max_grade = MAX_PENALTY_GRADE * float(assignment.top)
    candidates = [each for each in staff_grades if each and not each.is_penalty and each.grade <= max_grade]
    if candidates:
        detected_ids = _find_detected_ids(assignment)
        for staff_grade in candidates:
            staff_grade.is_detected_penalty = staff_grade.pk in detected_ids


def _find_detected_ids(assignment: Assignment) -> set[int]:
    unmarked = StaffGrade.objects.filter(submission__assignment=assignment, is_penalty=False).order_by("pk")
    grade_by_id = dict(unmarked.values_list("pk", Cast("grade", FloatField())))
    # The rule needs only the distribution of the other reviews' grades, so they are grouped under submission id 0.
    submission_id = Case(When(submission__in=unmarked.values("pk"), then="submission"), default=0)
    reviews = filter_input_reviews(assignment, find_withheld_ids(assignment))
    rows = list(reviews.values_list(submission_id, Cast("grade", FloatField())).annotate(Count("state")))
    index_by_id = {pk: index for index, pk in enumerate(grade_by_id)}
    counts = np.array([count for _, _, count in rows], dtype=np.int64)
    indexes = np.array([index_by_id.get(pk, len(index_by_id)) for pk, _, _ in rows], dtype=np.int64)
    top = float(assignment.top)
    is_penalty = find_penalties_in_grades(
        staff_grades=np.array([*grade_by_id.values(), np.nan]) / top,
        submission=indexes.repeat(counts),
        peer_grades=np.array([grade for _, grade, _ in rows], dtype=np.float64).repeat(counts) / top,
    )
    return {pk for pk, index in index_by_id.items() if is_penalty[index]}
