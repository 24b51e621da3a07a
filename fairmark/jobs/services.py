"""Queueing jobs."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from fairmark.jobs.models import PENDING, Job
from fairmark.jobs.ringing import queue_of, ring, ring_soon

MAX_DELAY = timedelta(minutes=1)  # exceeds every lease and retry delay, so a later `due_at` predates a clock change


def job_enqueue(kind: str, **arguments: str | int) -> Job:
    """Record a job in the caller's transaction, and ring for a worker once that has committed."""
    job = Job.objects.create(kind=kind, arguments=arguments)
    transaction.on_commit(lambda: ring_soon(job.pk, kind))
    return job


def due_jobs(now: datetime) -> QuerySet[Job]:
    """Jobs that wait for a worker, or whose worker has gone silent."""
    return Job.objects.filter(Q(due_at__lte=now) | Q(due_at__gt=now + MAX_DELAY), state__in=PENDING)


def jobs_resend(queue: str, *, now: datetime) -> None:
    for job_id, kind in due_jobs(now).order_by("pk").values_list("pk", "kind"):
        if queue_of(kind) == queue:
            ring(job_id, kind)


def jobs_retry(jobs: QuerySet[Job]) -> int:
    """Queue failed jobs again, for the next sweep."""
    return jobs.filter(state=Job.State.FAILED).update(
        state=Job.State.QUEUED, attempts=0, error="", progress=0, due_at=timezone.now(), finished_at=None
    )
