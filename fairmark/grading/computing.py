"""The job that grades a class."""

import math
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

import numpy as np
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.common.numbers import stored
from fairmark.grading import crowd
from fairmark.grading.consensus.groups import group_mean
from fairmark.grading.consensus.methods import METHODS, grade_rounds, with_staff_grades
from fairmark.grading.consensus.review_grades import review_grades
from fairmark.grading.consensus.rounds import gaps_to_staff, shifted_to_staff
from fairmark.grading.consensus.types import Consensus, Floats, MethodError, Options, Round
from fairmark.grading.extended import extended_students, get_students_with_published_credit, graded_duties
from fairmark.grading.inputs import Inputs, fingerprint, inputs_load, run_parameters
from fairmark.grading.models import Result, Run, RunInput
from fairmark.grading.ranks import Ranking
from fairmark.reviews.decline_credit import apply_decline_credit
from fairmark.reviews.models import StaffGrade
from fairmark.submissions.lateness import late_penalties


def run_compute(*, run_id: str, progress: Callable[[float], None]) -> None:
    run = Run.objects.select_related("assignment__course").get(pk=run_id)
    if not run.finished_at:
        results, inputs = results_compute(run, progress)
        _store(run, results, inputs.packed())


def results_compute(run: Run, progress: Callable[[float], None]) -> tuple[list[Result], Inputs]:
    """Grade by the settings of `run.assignment`, and fill in the run's own fields. Nothing is saved."""
    assignment = run.assignment
    # Taken first: whatever changes while the inputs are read then shows as a run that is out of date.
    run.fingerprint, run.parameters = fingerprint(assignment), run_parameters(assignment)
    inputs = inputs_load(assignment, with_history=METHODS[run.method].uses_history)
    round_ = inputs.course.rounds[-1]
    options = Options(
        first=len(inputs.course.rounds) - 1,
        progress=lambda share: progress(0.1 + 0.8 * share),
        text_model=settings.TEXT_MODEL or Options.text_model,
        model_folder=settings.DATA_DIR / "models" / str(assignment.course_id),
    )
    try:
        [peers] = grade_rounds(inputs.course, run.method, options)
    except MethodError as error:
        raise Refused(str(error)) from error
    estimate = _on_staff_scale(run, round_, peers)
    consensus = with_staff_grades(round_, estimate)
    accuracy = review_grades(round_, estimate, inputs.course.reviewers, assignment.review_grade_method)
    results = _results(run, inputs, inputs.apply_penalties(consensus), accuracy)
    ranking = Ranking(result.crowd_grade for result in results)
    for result in results:
        result.place = ranking.get_rank(result.crowd_grade)
    run.histogram = ranking.build_histogram(assignment.top)
    return results, inputs


def _on_staff_scale(run: Run, round_: Round, peers: Consensus) -> Consensus:
    """Note the peers' gap to staff, and close it if asked: being checked by staff must not be a lottery."""
    gaps = gaps_to_staff(round_, peers)
    if METHODS[run.method].on_staff_scale or not len(gaps):
        return peers
    run.staff_gap, run.staff_gap_count = stored(gaps.mean()), len(gaps)
    if not run.assignment.shifts_to_staff:
        return peers
    run.shift = run.staff_gap
    return replace(peers, grade=shifted_to_staff(round_, peers))


def _results(run: Run, inputs: Inputs, consensus: Consensus, accuracy: Floats) -> list[Result]:
    assignment, staff = run.assignment, inputs.round_with_penalties.staff
    index_of: dict[int | None, int] = {pk: index for index, pk in enumerate(inputs.submission_ids[-1].tolist())}
    accuracy_of = dict(zip(inputs.reviewer_ids.tolist(), accuracy.tolist(), strict=True))
    rating_of = _ratings(inputs) if assignment.rating_percent else {}
    submission_of = dict(assignment.team_members.values_list("student", "team__submission"))
    comments: dict[int | None, str] = dict(
        StaffGrade.objects.filter(submission__assignment=assignment).values_list("pk", "comment")
    )
    extended, penalties = extended_students(assignment), late_penalties(assignment)
    credited_students = get_students_with_published_credit(assignment)
    duties = graded_duties(assignment, extended)
    accuracy_of = apply_decline_credit(assignment, accuracy_of, duties, inputs.withheld_ids)
    results = []
    for student, duty in duties.items():
        is_writing = student in extended.writing
        # Work that can still change is left out whole, so that its authors cannot read its reviews either.
        submission = None if is_writing else submission_of.get(student)
        index = index_of.get(submission)
        could_review = submission or is_writing or duty.done or not assignment.only_authors_review
        merit = accuracy_of.get(student, math.nan) if could_review else 0
        is_exempt = could_review and not (duty.due or duty.done or student in credited_students)
        review_grade = None if is_exempt else crowd.review_grade(assignment, merit, rating_of.get(student), duty)
        result = Result(
            run_id=run.pk,
            student_id=student,
            submission_id=submission,
            consensus=_at(consensus.grade, index),
            low=_at(consensus.low, index),
            high=_at(consensus.high, index),
            is_from_staff=_at(staff, index) is not None,
            staff_comment=comments.get(submission, ""),
            late_penalty=penalties.get(submission, Decimal(0)) if submission else Decimal(0),
            is_extended=is_writing,
            review_grade=review_grade,
            rating=rating_of.get(student),
            reviews_done=duty.done,
            reviews_due=duty.due,
            review_part=crowd.review_part(assignment, review_grade, duty),
        )
        if result.consensus is not None:
            result.crowd_grade = crowd.crowd_grade(
                result.consensus, result, review_percent=assignment.review_percent, top=assignment.top
            )
        results.append(result)
    return results


def _ratings(inputs: Inputs) -> dict[int, Decimal]:
    """The average of staff's ratings, for each student who has any."""
    round_ = inputs.course.rounds[-1]
    rated = ~np.isnan(round_.rating)
    averages = group_mean(round_.reviewer[rated], round_.rating[rated], inputs.course.reviewers)
    return {int(inputs.reviewer_ids[index]): stored(averages[index]) for index in np.unique(round_.reviewer[rated])}


def _at(values: Floats | None, index: int | None) -> Decimal | None:
    return None if values is None or index is None or math.isnan(values[index]) else stored(values[index])


@transaction.atomic
def _store(run: Run, results: list[Result], packed_inputs: bytes) -> None:
    run.finished_at = timezone.now()
    # A worker that was taken for dead may have finished after all.
    if Run.objects.filter(pk=run.pk, finished_at=None).update(finished_at=run.finished_at):
        run.save()
        RunInput.objects.create(run=run, arrays=packed_inputs)
        Result.objects.bulk_create(results, batch_size=2000)
