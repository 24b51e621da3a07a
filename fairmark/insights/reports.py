"""Asking for a report, and finding the latest."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.models import Assignment, Enrolment
from fairmark.courses.policy import in_sight
from fairmark.courses.services.assignment import assignment_lock
from fairmark.grading.consensus.methods import METHODS
from fairmark.grading.inputs import assignments_so_far, evidence_fingerprint
from fairmark.grading.models import Run
from fairmark.grading.runs import is_out_of_date, latest_run
from fairmark.insights.models import Report, ReviewerRecord
from fairmark.jobs.models import PENDING, Job
from fairmark.jobs.services import job_enqueue
from fairmark.reviews.models import Review


@transaction.atomic
def report_request(assignment: Assignment) -> Report:
    """Queue a report on the latest run, unless one is under way."""
    assignment_lock(assignment)
    run = latest_run(assignment)
    if run is None:
        raise Refused(_("There are no grades to check yet."))
    last = newest_report(run)
    if last and last.job.is_pending:
        return last
    return Report.objects.create(run=run, job=job_enqueue("report", run_id=str(run.pk)))


def report_request_when_idle() -> None:
    """Start on the newest grades that have no report. One at a time and behind all other work, so none waits for it."""
    if Job.objects.filter(state__in=PENDING).exists():
        return
    overtaken = Exists(runs_after(OuterRef("assignment"), OuterRef("job_id")))
    waiting = Run.objects.filter(
        ~overtaken, finished_at__isnull=False, reports=None, assignment__course__archived_at=None
    )
    if run := waiting.order_by("-job_id").first():
        report_request(run.assignment)


def runs_after(assignment: Assignment | OuterRef, job_id: int | OuterRef) -> QuerySet[Run]:
    """Those that have replaced a run, or are about to."""
    return Run.objects.filter(assignment=assignment, job_id__gt=job_id).exclude(job__state=Job.State.FAILED)


def newest_report(run: Run) -> Report | None:
    """The run's report that was asked for last, whatever became of it."""
    return run.reports.select_related("job").defer("findings").order_by("-pk").first()


def latest_report(assignment: Assignment) -> Report | None:
    """The newest report that has findings. It may be of an earlier run, until the next is ready."""
    return Report.objects.filter(run__assignment=assignment).exclude(finished_at=None).order_by("-pk").first()


def records_in_sight(report: Report, member: Enrolment) -> QuerySet[ReviewerRecord]:
    records = report.reviewers.filter(in_sight(member, "student__"), student__dropped_at=None)
    return records.select_related("student")


def require_sight_of_flags(member: Enrolment) -> None:
    if member.only_sections:
        raise PermissionDenied(_("Flags name students of every section."))


def report_fingerprint(assignment: Assignment) -> str:
    """Of what a report reads and a run's fingerprint leaves out: earlier assignments, if the method ignores them."""
    if METHODS[assignment.method].uses_history:
        return ""
    return evidence_fingerprint(assignments_so_far(assignment)[:-1])


def report_is_stale(report: Report) -> bool:
    return is_out_of_date(report.run) or report.fingerprint != report_fingerprint(report.run.assignment)


def helpful_marks(assignment: Assignment) -> int:
    """Kept out of the fingerprint: they come in for weeks after publication, and date the reviewers' page alone."""
    return Review.objects.filter(assignment__in=assignments_so_far(assignment), is_helpful=True).count()
