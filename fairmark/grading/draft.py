"""The grades as they would be published now: the latest run with its appeals, then the curve, then the rulings."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.models import Assignment
from fairmark.grading.crowd import crowd_grade
from fairmark.grading.curve import Curve
from fairmark.grading.curving import curve_of, thresholds_of
from fairmark.grading.letters import Threshold, letter_for
from fairmark.grading.models import Grade, Regrade, Result, Ruling, Run
from fairmark.grading.ranks import Ranking
from fairmark.grading.runs import latest_run


class Decision(NamedTuple):
    """What a `Ruling` says."""

    kind: str
    grade: Decimal | None
    reason: str


@dataclass(frozen=True)
class Draft:
    run: Run
    curve: Curve
    rulings: Mapping[int, Decision]  # by student
    thresholds: Sequence[Threshold]
    regrades: Mapping[int | None, Decimal]  # by submission; not in the key, as an appeal amends the publication too

    @cached_property
    def key(self) -> str:
        """Equal keys mean equal grades, but for appeals answered since, so the instructor publishes what they saw."""
        rulings = sorted(self.rulings.items())
        return hashlib.sha256(repr([self.run.pk, self.curve, rulings, self.thresholds]).encode()).hexdigest()

    def results(self) -> QuerySet[Result]:
        return self.run.results.select_related("student").order_by("place", "pk")

    @cached_property
    def _ranking_with_appeals(self) -> Ranking:
        results = self.run.results.filter(submission__regrade__isnull=False)
        results = results.only("run", "submission", "late_penalty", "review_grade", "review_part", "crowd_grade")
        other_grades = self.run.results.filter(submission__regrade=None).values_list("crowd_grade", flat=True)
        return Ranking([*other_grades, *map(self._get_crowd_grade, results)])

    @property
    def histogram(self) -> list[int]:
        """Of the crowd-grades with appeals. The run's own histogram and ranks are from before appeals."""
        return self._ranking_with_appeals.build_histogram(self.curve.crowd_top) if self.regrades else self.run.histogram

    def get_rank(self, result: Result) -> int | None:
        """By crowd-grade with appeals, or None for a student who is outside the curve."""
        if (crowd := self._get_crowd_grade(result)) is None:
            return None
        return self._ranking_with_appeals.get_rank(crowd) if self.regrades else result.place

    def _get_crowd_grade(self, result: Result) -> Decimal | None:
        if (regrade := self.regrades.get(result.submission_id)) is None:
            return result.crowd_grade
        return crowd_grade(regrade, result, review_percent=self.run.review_percent, top=self.curve.crowd_top)

    def grades(self, results: Iterable[Result] | None = None) -> list[Grade]:
        """For some of the run's results, or for the class."""
        return [self.grade(result) for result in (self.results() if results is None else results)]

    def grade(self, result: Result) -> Grade:
        """`draft_queries` says the same in SQL, to count and sort a class. Change the two together."""
        ruling = self.rulings.get(result.student_id)
        kind = ruling.kind if ruling else None
        grade = Grade(student=result.student, result=result, consensus=result.consensus, crowd_grade=result.crowd_grade)
        if (regrade := self.regrades.get(result.submission_id)) is not None:
            grade.is_regraded, grade.consensus, grade.crowd_grade = True, regrade, self._get_crowd_grade(result)
        if grade.crowd_grade is not None:
            grade.status, grade.curved_grade = Grade.Status.GRADED, self.curve.at(grade.crowd_grade)
        elif result.submission_id is not None or result.is_extended:
            grade.status = Grade.Status.PENDING
        elif kind == Ruling.Kind.ZERO:
            grade.status, grade.consensus, grade.crowd_grade = Grade.Status.ZERO, Decimal(0), result.review_part
            grade.curved_grade = self.curve.rescaled(result.review_part)
        else:
            grade.status = Grade.Status.MISSING
        grade.final_grade = grade.curved_grade
        if ruling and kind != Ruling.Kind.ZERO:
            grade.status = Grade.Status.EXCUSED if kind == Ruling.Kind.EXCUSED else Grade.Status.OVERRIDDEN
            grade.final_grade = ruling.grade
        if ruling and grade.status not in (Grade.Status.GRADED, Grade.Status.PENDING):
            grade.reason = ruling.reason
        grade.letter = letter_for(grade.final_grade, self.thresholds)
        return grade


def draft_of(assignment: Assignment) -> Draft | None:
    run = latest_run(assignment)
    if run is None:
        return None
    rows = assignment.rulings.values_list("student", "kind", "grade", "reason")
    rulings = {student: Decision(kind, grade, reason) for student, kind, grade, reason in rows}
    regrades = Regrade.objects.filter(submission__assignment=assignment).values_list("submission", "grade")
    return Draft(run, curve_of(assignment), rulings, thresholds_of(assignment), dict(regrades))


def draft_or_refused(assignment: Assignment) -> Draft:
    if draft := draft_of(assignment):
        return draft
    raise Refused(_("Grades have not been computed yet."))
