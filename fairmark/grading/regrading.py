"""Changing one submission's published grade."""

from copy import copy
from decimal import Decimal

from fairmark.grading.changes import Change
from fairmark.grading.crowd import crowd_grade
from fairmark.grading.letters import letter_for
from fairmark.grading.models import Grade, Regrade
from fairmark.submissions.models import Submission


def preview_regrade(submission: Submission, consensus: Decimal) -> list[Change]:
    """Compute each author's grade for `consensus`, with the published weights and curve. Nothing is saved."""
    grades = Grade.objects.filter_published().filter(
        publication__assignment=submission.assignment_id, result__submission=submission
    )
    grades = grades.select_related("student", "result", "publication__run").order_by("student")
    return [Change(grade, _build_regraded(grade, consensus), grade.publication.top) for grade in grades]


def submission_regrade(submission: Submission, consensus: Decimal) -> None:
    """Publish the grades of `preview_regrade`. The caller must hold the assignment's lock.

    No other grade and nobody's review credit moves, now or in a later run.
    """
    Regrade.objects.update_or_create(submission=submission, defaults={"grade": consensus})
    changes = preview_regrade(submission, consensus)
    Grade.objects.filter(pk__in=[change.before.pk for change in changes if change.before]).update(is_current=False)
    Grade.objects.bulk_create(change.after for change in changes)


def _build_regraded(published: Grade, consensus: Decimal) -> Grade:
    grade, publication = copy(published), published.publication
    curve = publication.curve()
    grade.pk, grade.is_regraded, grade.consensus = None, True, consensus
    grade.crowd_grade = crowd_grade(
        consensus, grade.result, review_percent=publication.run.review_percent, top=curve.crowd_top
    )
    grade.curved_grade = curve.at(grade.crowd_grade)
    if grade.status in (Grade.Status.GRADED, Grade.Status.PENDING):
        grade.status, grade.final_grade = Grade.Status.GRADED, grade.curved_grade
        grade.letter = letter_for(grade.final_grade, publication.thresholds())
    return grade
