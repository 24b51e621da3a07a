"""The job that reports on a run."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from django.db import transaction
from django.utils import timezone

from fairmark.analysis.evaluation import testable
from fairmark.common.errors import Refused
from fairmark.grading.consensus.types import Floats, MethodError, Options
from fairmark.grading.inputs import Inputs, assignments_so_far, inputs_load
from fairmark.grading.models import Run
from fairmark.insights import shape
from fairmark.insights.accuracy import FEWEST_FOR_ERROR, FEWEST_TO_COMPARE, accuracy_of, intervals_of
from fairmark.insights.findings import Findings
from fairmark.insights.flags.naming import flags_of
from fairmark.insights.ledger import Ledger, ledger_load
from fairmark.insights.models import Flag, Report, ReviewerRecord
from fairmark.insights.penalties import mark_detected_penalties
from fairmark.insights.reports import helpful_marks, newest_report, report_fingerprint, runs_after
from fairmark.insights.reviewers import records_of

type Progress = Callable[[float], None]


class _Overtaken(Exception):
    """The grades are being computed again. That run needs the processor, and gets a report of its own."""


def report_compute(*, run_id: str, progress: Progress) -> None:
    run = Run.objects.select_related("assignment__course").get(pk=run_id)
    report = newest_report(run)
    if report is None or report.finished_at:
        return
    try:
        _compute(report, _giving_way(run, progress))
    except _Overtaken:
        # Should that run fail, this one is again without a report, and the sweep asks for one.
        Report.objects.filter(pk=report.pk, finished_at=None).delete()


def _compute(report: Report, progress: Progress) -> None:
    run = report.run
    progress(0)
    # Taken first: whatever changes while the inputs are read then shows as a report that is out of date.
    report.fingerprint = report_fingerprint(run.assignment)
    marks = helpful_marks(run.assignment)
    inputs = inputs_load(run.assignment, with_history=True)
    assignments = assignments_so_far(run.assignment)
    ledgers = [mark_detected_penalties(ledger_load(assignment), inputs) for assignment in assignments]
    flags = flags_of(report, assignments, ledgers)

    def stage(start: float, end: float) -> Options:
        first = len(inputs.course.rounds) - 1
        return Options(first=first, progress=lambda share: progress(start + (end - start) * share), remembered={})

    records = records_of(report, assignments, inputs, stage(0.15, 0.3))
    round_ = inputs.course.rounds[-1]
    grade, low, high = _grades_of(run)
    staff_grades = len(testable(round_))
    accuracy = intervals = None
    if staff_grades >= FEWEST_FOR_ERROR:
        shifts = run.parameters["shifts_to_staff"]
        try:
            accuracy, intervals = accuracy_of(inputs.course, run.method, shifts=shifts, options=stage(0.3, 0.95))
        except MethodError as error:
            raise Refused(str(error)) from error
    elif (uncertain := low < high).any():
        intervals = intervals_of(low[uncertain], high[uncertain])
    set_aside = [index for index, pk in enumerate(inputs.submission_ids[-1].tolist()) if pk in ledgers[-1].set_aside]
    report.findings = Findings(
        staff_grades=staff_grades,
        staff_grades_needed=FEWEST_FOR_ERROR,
        staff_grades_to_compare=FEWEST_TO_COMPARE,
        accuracy=accuracy,
        intervals=intervals,
        distribution=shape.distribution_of(grade, round_),
        coverage=shape.coverage_of(inputs.round_with_penalties, set_aside),
        order_effect=shape.order_effect_of(round_, _review_numbers(inputs, ledgers[-1])),
        assignments=len(assignments),
        helpful_marks=marks,
        flags=Counter(flag.kind for flag in flags),
    )
    _store(report, records, flags)


def _giving_way(run: Run, progress: Progress) -> Progress:
    checked = -1.0

    def report(share: float) -> None:
        nonlocal checked
        progress(share)
        if share >= checked + 0.02:
            checked = share
            if runs_after(run.assignment, run.job_id).exists():
                raise _Overtaken

    return report


def _grades_of(run: Run) -> Floats:
    """The grades and the two ends of their intervals. A team's work counts once."""
    rows = run.results.exclude(consensus=None).values_list("submission", "consensus", "low", "high").distinct()
    return np.array([row[1:] for row in rows], dtype=float).reshape(-1, 3).T


def _review_numbers(inputs: Inputs, ledger: Ledger) -> Floats:
    round_ = inputs.course.rounds[-1]
    numbers = {(review.submission, review.reviewer): review.number for review in ledger.graded}
    submissions, reviewers = inputs.submission_ids[-1][round_.submission], inputs.reviewer_ids[round_.reviewer]
    return np.array([numbers.get(pair) for pair in zip(submissions.tolist(), reviewers.tolist(), strict=True)], float)


@transaction.atomic
def _store(report: Report, records: list[ReviewerRecord], flags: list[Flag]) -> None:
    found = {"finished_at": timezone.now(), "fingerprint": report.fingerprint, "findings": report.findings}
    # A worker that was taken for dead may have finished after all.
    if Report.objects.filter(pk=report.pk, finished_at=None).update(**found):
        Report.objects.filter(run__assignment=report.run.assignment_id, pk__lt=report.pk).delete()
        ReviewerRecord.objects.bulk_create(records, batch_size=2000)
        Flag.objects.bulk_create(flags, batch_size=2000)
