"""Keeping the order of spot checks up to date. Ranking takes a second or two, so a job does it."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from fairmark.checks.models import CheckPlan
from fairmark.courses.models import Assignment
from fairmark.courses.services.assignment import assignment_lock
from fairmark.grading.check_order import check_order_for
from fairmark.jobs.models import Job
from fairmark.jobs.services import job_enqueue

PLANNED = 5_000  # only the head of the order is used, but a TA's sections may be a small part of it
FRESH_FOR = timedelta(minutes=30)


def plan_of(assignment: Assignment) -> CheckPlan | None:
    return CheckPlan.objects.filter(assignment=assignment).select_related("job").first()


def is_usable(plan: CheckPlan, now: datetime) -> bool:
    """An order from one check ago is good enough to go on with. One from an earlier sitting is not."""
    return plan.ranked_at is not None and now - plan.ranked_at < FRESH_FOR


@transaction.atomic
def plan_renew(assignment: Assignment) -> None:
    assignment_lock(assignment)
    plan = plan_of(assignment)
    if plan is None or plan.job.state != Job.State.QUEUED:
        job = job_enqueue("rank checks", assignment_id=str(assignment.pk))
        CheckPlan.objects.update_or_create(assignment=assignment, defaults={"job": job})


def plan_compute(*, assignment_id: str, progress: Callable[[float], None]) -> None:
    assignment, began = Assignment.objects.get(pk=assignment_id), timezone.now()
    order = check_order_for(assignment)
    older = CheckPlan.objects.filter(Q(ranked_at=None) | Q(ranked_at__lte=began), assignment=assignment)
    older.update(order=order[:PLANNED], ranked_at=began)
