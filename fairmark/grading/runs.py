"""Asking for a run, and finding the latest."""

import uuid
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid
from fairmark.courses.audit import audit
from fairmark.courses.models import Assignment
from fairmark.courses.policy import Seat
from fairmark.courses.services.assignment import assignment_lock
from fairmark.grading.consensus.methods import METHODS
from fairmark.grading.inputs import fingerprint
from fairmark.grading.models import Run
from fairmark.jobs.models import Job
from fairmark.jobs.services import job_enqueue
from fairmark.reviews.dues import dues_note


@transaction.atomic
def run_request(assignment: Assignment, *, method: str | None = None, now: datetime) -> Run:
    """Queue a run, unless the same one is waiting already."""
    assignment_lock(assignment)
    method = method or assignment.method
    if method not in METHODS:
        raise Invalid(
            _("There is no such method. Choose from %(names)s.") % {"names": ", ".join(METHODS)}, field="method"
        )
    dues_note([assignment])
    last = newest_run(assignment)
    if last and last.method == method and last.job.state == Job.State.QUEUED:
        return last
    run_id = uuid.uuid4()
    job = job_enqueue("grade", run_id=str(run_id))
    return Run.objects.create(id=run_id, assignment=assignment, job=job, method=method, created_at=now)


@transaction.atomic
def run_request_by(seat: Seat, *, method: str | None = None, now: datetime) -> Run:
    run = run_request(seat.assignment, method=method, now=now)
    audit(seat, _("Asked for the grades to be computed with %(method)s.") % {"method": METHODS[run.method].label})
    return run


@transaction.atomic
def runs_request_for_closed(*, now: datetime) -> None:
    """Grade each assignment once when its reviewing has closed."""
    graded_since = Run.objects.filter(assignment=OuterRef("pk"), created_at__gte=OuterRef("reviews_close_at"))
    closed = Assignment.objects.filter(reviews_close_at__lte=now, published_at=None, course__archived_at=None)
    for assignment in closed.filter(~Exists(graded_since)):
        run_request(assignment, now=now)


@transaction.atomic
def shift_to_staff_set(seat: Seat, *, shifts: bool, now: datetime) -> None:
    assignment = seat.assignment
    Assignment.objects.filter(pk=assignment.pk).update(shifts_to_staff=shifts)
    if shifts:
        audit(seat, _("Turned on the shift of peer grades to the staff's level."))
    else:
        audit(seat, _("Turned off the shift of peer grades to the staff's level."))
    run_request(assignment, now=now)


def newest_run(assignment: Assignment) -> Run | None:
    """The run that was asked for last, whatever became of it."""
    return assignment.runs.select_related("job").order_by("-job_id").first()


def latest_run(assignment: Assignment) -> Run | None:
    """The newest run that has results."""
    return assignment.runs.exclude(finished_at=None).order_by("-job_id").first()


def is_out_of_date(run: Run) -> bool:
    """Also true of a trial with another method than the assignment's, so that none is published by accident."""
    assignment = run.assignment
    if run.method != assignment.method or run.fingerprint != fingerprint(assignment, stored=run.fingerprint):
        return True
    # Version 0.1.0 gave a review grade to students with no reviews due, which must not reach a first publication.
    return not assignment.published_at and run.results.filter(reviews_due=0, review_grade__gt=0).exists()
