"""How declines, and reviews of mostly declined submissions, affect a review grade."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from statistics import fmean

from django.db.models import Exists, OuterRef, QuerySet

from fairmark.courses.models import Assignment
from fairmark.reviews.contested import find_mostly_declined_ids
from fairmark.reviews.duty import Duty, declines, filter_unconfirmed_first_declines
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import RowCount

UNVERIFIED_CREDIT = 0.5


def apply_decline_credit(
    assignment: Assignment, accuracies: Mapping[int, float], duties: Mapping[int, Duty], withheld_ids: Collection[int]
) -> dict[int, float]:
    """Return `accuracies`, which are by student id and from 0 to 1, adjusted so that declining cannot beat reviewing.

    `withheld_ids` are the submissions whose graded reviews were no input to `accuracies`.
    """
    adjusted = {**accuracies, **_score_withheld_reviews(assignment, withheld_ids)}
    # A guess can score above the class's mean if the method has no second review to compare it with.
    if scores := [
        accuracies[pk] for pk, duty in duties.items() if duty.done and math.isfinite(accuracies.get(pk, math.nan))
    ]:
        mean_accuracy = fmean(scores)
        for student_id in filter_capping_declines(assignment).values_list("reviewer", flat=True):
            accuracy = adjusted.get(student_id, math.nan)
            adjusted[student_id] = mean_accuracy if math.isnan(accuracy) else min(accuracy, mean_accuracy)
    # An unconfirmed first decline earns full credit only if the student completes the other reviews.
    for student_id in filter_unconfirmed_first_declines(declines(assignment)).values_list("reviewer", flat=True):
        if (duty := duties.get(student_id)) and duty.done and not duty.is_met:
            accuracy = adjusted.get(student_id, math.nan)
            adjusted[student_id] = (1 if math.isnan(accuracy) else accuracy) * (1 - (1 - UNVERIFIED_CREDIT) / duty.done)
    return adjusted | _score_students_who_only_declined(assignment, withheld_ids)


def filter_capping_declines(assignment: Assignment) -> QuerySet[Review]:
    """The declines that cap their reviewer's accuracy at the class's mean.

    Each is an unconfirmed first decline by a reviewer with one graded review, of a submission that is not mostly
    declined.
    """
    graded = Review.objects.filter(
        assignment=OuterRef("assignment"), reviewer=OuterRef("reviewer"), state=Review.State.SUBMITTED
    )
    declined = declines(assignment).exclude(submission__in=find_mostly_declined_ids(assignment.course_id))
    first_declines = filter_unconfirmed_first_declines(declined)
    return first_declines.alias(graded_count=RowCount(graded.values("number"))).filter(graded_count=1)


def _score_withheld_reviews(assignment: Assignment, withheld_ids: Collection[int]) -> dict[int, float]:
    """Score students with no other graded review, who would otherwise get full credit for an uncompared grade."""
    graded = assignment.reviews.filter(state=Review.State.SUBMITTED)
    others = graded.filter(reviewer=OuterRef("reviewer")).exclude(submission__in=withheld_ids)
    rows = graded.filter(~Exists(others), submission__in=withheld_ids).values_list(
        "reviewer", "grade", "submission__staff_grade__grade", "submission__staff_grade__is_penalty"
    )
    scores = defaultdict(list)
    for student_id, grade, staff_grade, is_penalty in rows:
        if grade is None or staff_grade is None or is_penalty:
            scores[student_id].append(UNVERIFIED_CREDIT)
        else:
            scores[student_id].append(float(1 - abs(grade - staff_grade) / assignment.top))
    return {student_id: fmean(values) for student_id, values in scores.items()}


def _score_students_who_only_declined(assignment: Assignment, withheld_ids: Collection[int]) -> dict[int, float]:
    graded = Review.objects.filter(state=Review.State.SUBMITTED)
    has_graded = Exists(graded.filter(assignment=assignment, reviewer=OuterRef("reviewer")))
    only_declined = declines(assignment).exclude(has_graded)
    scores = defaultdict(list)
    for student_id, submission_id, is_accepted, is_graded in only_declined.values_list(
        "reviewer", "submission", "decline_accepted", Exists(graded.filter(submission=OuterRef("submission")))
    ):
        is_justified = is_accepted or not is_graded or submission_id in withheld_ids
        scores[student_id].append(1.0 if is_justified else UNVERIFIED_CREDIT)
    return {student_id: fmean(values) for student_id, values in scores.items()}
