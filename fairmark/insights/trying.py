"""The job that finds whom a trial would move."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from statistics import fmean, median
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db import transaction
from django.utils import timezone

from fairmark.common.numbers import rounded
from fairmark.courses.models import Assignment
from fairmark.grading.computing import results_compute
from fairmark.grading.curve import Point
from fairmark.grading.draft import Draft
from fairmark.grading.models import Grade, Run
from fairmark.grading.ranks import Ranking
from fairmark.insights.findings import Outcome
from fairmark.insights.models import Move, Trial
from fairmark.insights.thinning import bands_of, dots_of
from fairmark.insights.trials import settings_of, unchanged_draft


class Standing(NamedTuple):
    final: Decimal | None = None  # rounded, since a move that no student could see is none
    place: int | None = None
    submission: int | None = None


def trial_compute(*, assignment_id: str, instructor_id: int, progress: Callable[[float], None]) -> None:
    trial = Trial.objects.filter(assignment=UUID(assignment_id), instructor=instructor_id, finished_at=None).first()
    if trial is None:
        return
    draft = unchanged_draft(trial)
    before = _standings(draft.grades())
    after = _standings(_grades_under(trial, draft, progress))
    moves = []
    for student, new in after.items():
        old = before.get(student, Standing())
        if old.final != new.final:
            moves.append(
                Move(
                    trial_id=trial.pk,
                    student_id=student,
                    submission_id=new.submission,
                    before=old.final,
                    after=new.final,
                    change=None if old.final is None or new.final is None else new.final - old.final,
                    place_before=old.place,
                    place_after=new.place,
                )
            )
    _store(trial, _outcome(before, after, moves, top=float(draft.curve.top)), moves)


def _grades_under(trial: Trial, draft: Draft, progress: Callable[[float], None]) -> list[Grade]:
    changed = Assignment.objects.select_related("course").get(pk=trial.assignment_id)
    for name, value in settings_of(trial).items():
        setattr(changed, name, value)
    run = Run(assignment=changed, method=changed.method)
    results, _ = results_compute(run, progress)
    students = {member.pk: member for member in changed.course.enrolments.all()}
    for result in results:
        result.student = students[result.student_id]  # or each would be a query of its own
    curve = replace(draft.curve, points=[Point(*map(Decimal, point)) for point in trial.curve])
    return replace(draft, run=run, curve=curve).grades(results)


def _standings(grades: Sequence[Grade]) -> dict[int, Standing]:
    # Missing work that counts as 0 has a crowd-grade but no rank. `grade.crowd_grade` includes appeals.
    crowd_grades = {grade.student_id: grade.crowd_grade for grade in grades if grade.status != Grade.Status.ZERO}
    ranking = Ranking(crowd_grades.values())
    return {
        grade.student_id: Standing(
            rounded(grade.final_grade),
            None if crowd_grades.get(grade.student_id) is None else ranking.get_rank(grade.crowd_grade),
            grade.result.submission_id,
        )
        for grade in grades
    }


def _outcome(
    before: Mapping[int, Standing], after: Mapping[int, Standing], moves: Sequence[Move], *, top: float
) -> Outcome:
    old, new = _final_grades(before), _final_grades(after)
    both = [student for student in new if student in old]
    now = np.array([old[student] for student in both])
    gain = np.array([new[student] for student in both]) - now
    changes = [float(move.change) for move in moves if move.change is not None]
    return Outcome(
        students=len(after),
        up=sum(change > 0 for change in changes),
        down=sum(change < 0 for change in changes),
        moved=len(moves),
        typical=median(map(abs, changes)) if changes else None,
        largest=max(changes, key=abs, default=None),
        average_before=fmean(old.values()) if old else None,
        average_after=fmean(new.values()) if new else None,
        dots=dots_of(now, gain),
        bands=bands_of(now, gain, top=top),
    )


def _final_grades(standings: Mapping[int, Standing]) -> dict[int, float]:
    return {student: float(one.final) for student, one in standings.items() if one.final is not None}


@transaction.atomic
def _store(trial: Trial, outcome: Outcome, moves: list[Move]) -> None:
    # The instructor may have asked for another meanwhile, or a worker that was taken for dead may have finished.
    if Trial.objects.filter(pk=trial.pk, finished_at=None).update(finished_at=timezone.now(), outcome=outcome):
        Move.objects.bulk_create(moves, batch_size=2000)
