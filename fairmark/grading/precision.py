"""Keeping the allocator told how precise each reviewer is.

It is kept for the course and not for an assignment, so it is in place however and whenever reviewing begins.
"""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, Value
from django.db.models.functions import Coalesce

from fairmark.courses.models import Assignment, Course
from fairmark.courses.services.course import course_lock
from fairmark.grading.consensus.methods import grade_rounds
from fairmark.grading.consensus.types import Options
from fairmark.grading.inputs import inputs_load
from fairmark.grading.models import PrecisionUpdate, Run
from fairmark.jobs.models import Job
from fairmark.jobs.services import job_enqueue
from fairmark.practice.models import Attempt
from fairmark.reviews.allocation import records_update
from fairmark.reviews.models import Review

WHILE_REVIEWS_ARRIVE = timedelta(minutes=15)  # between updates
NEVER = datetime.fromtimestamp(0, UTC)


def precision_requests_for_news(*, now: datetime) -> None:
    """After each run, and now and then while reviews come in."""
    courses = Course.objects.annotate(updated_at=Coalesce("precision_update__requested_at", Value(NEVER)))
    since = {"assignment__course": OuterRef("pk"), "finished_at__gt": OuterRef("updated_at")}
    practised = Attempt.objects.filter(sample__assignment__course=OuterRef("pk"), created_at__gt=OuterRef("updated_at"))
    has_new_reviews = Exists(Review.objects.filter(**since)) | Exists(practised)
    is_due = Exists(Run.objects.filter(**since)) | (has_new_reviews & Q(updated_at__lte=now - WHILE_REVIEWS_ARRIVE))
    for course in courses.filter(is_due, archived_at=None):
        precision_request(course, now=now)


@transaction.atomic
def precision_request(course: Course, *, now: datetime) -> None:
    """Queue an update, unless one is waiting already."""
    course_lock(course)
    if not PrecisionUpdate.objects.filter(course=course, job__state=Job.State.QUEUED).exists():
        job = job_enqueue("precision", course_id=str(course.pk))
        PrecisionUpdate.objects.update_or_create(course=course, defaults={"job": job, "requested_at": now})


def precision_compute(*, course_id: str, progress: Callable[[float], None]) -> None:
    update = PrecisionUpdate.objects.select_related("course").get(course=UUID(course_id))
    if latest := update.course.assignments.filter(opens_at__lte=update.requested_at).last():
        records_update(update.course, _precision_by_reviewer(latest, progress), now=update.requested_at)


def _precision_by_reviewer(assignment: Assignment, progress: Callable[[float], None]) -> dict[int, float]:
    """By the calibrated method, whichever grades the assignment: it alone learns precision over the whole course."""
    inputs = inputs_load(assignment, with_history=True)
    last_reviewed = max((index for index, each in enumerate(inputs.course.rounds) if len(each.grade)), default=0)
    precision = grade_rounds(inputs.course, "calibrated", Options(last_reviewed, progress))[0].precision
    return {} if precision is None else dict(zip(inputs.reviewer_ids.tolist(), precision.tolist(), strict=True))
