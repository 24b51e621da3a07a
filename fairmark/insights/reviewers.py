"""Each student's record as a reviewer, over the assignments so far."""

import math
from collections import Counter
from collections.abc import Sequence

from django.db.models import Avg, Count, Q

from fairmark.common.searching import Folded
from fairmark.courses.models import Assignment
from fairmark.courses.selectors import students_of
from fairmark.grading.consensus.methods import grade_rounds
from fairmark.grading.consensus.types import Options
from fairmark.grading.inputs import Inputs
from fairmark.insights.models import Report, ReviewerRecord
from fairmark.reviews.duty import duties
from fairmark.reviews.models import Review


def records_of(
    report: Report, assignments: Sequence[Assignment], inputs: Inputs, options: Options
) -> list[ReviewerRecord]:
    """In the order of their names, so that the page need not sort the class."""
    in_order = students_of(report.run.assignment.course_id).order_by(Folded("name"), "pk")
    students = list(in_order.values_list("pk", flat=True))
    done, due = Counter[int](), Counter[int]()
    for assignment in assignments:
        for student, duty in duties(assignment, students).items():
            done[student] += min(duty.done, duty.due)  # extra reviews on one assignment do not make up for another
            due[student] += duty.due
    tallies = (
        Review.objects.filter(assignment__in=assignments, state=Review.State.SUBMITTED)
        .values_list("reviewer")
        .annotate(
            Count("pk"), helpful=Count("pk", filter=Q(is_helpful=True)), rated=Count("rating"), mean=Avg("rating")
        )
    )
    feedback = {row[0]: row[1:] for row in tallies}
    habits = _habits(inputs, options)
    records = []
    for student in students:
        bias, scatter = habits.get(student, (None, None))
        written, helpful, rated, rating = feedback.get(student, (0, 0, 0, None))
        records.append(
            ReviewerRecord(
                report_id=report.pk,
                student_id=student,
                bias=bias,
                scatter=scatter,
                done=done[student],
                due=due[student],
                completion=done[student] / due[student] if due[student] else None,
                written=written,
                helpful=helpful,
                rated=rated,
                rating=rating,
            )
        )
    return records


def _habits(inputs: Inputs, options: Options) -> dict[int, tuple[float, float]]:
    """Bias and scatter by `calibrated`, whichever method grades: it alone follows both over a course."""
    [fit] = grade_rounds(inputs.course, "calibrated", options)
    if fit.bias is None or fit.precision is None:
        return {}
    fitted = zip(inputs.reviewer_ids.tolist(), fit.bias.tolist(), fit.precision.tolist(), strict=True)
    return {student: (bias, precision**-0.5) for student, bias, precision in fitted if not math.isnan(bias)}
