"""Telling the workers of a job. A ring that is lost only delays the job until the next sweep."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings

from fairmark.jobs.celery import app

STALE_SECONDS = 2  # so that rings do not pile up while the broker is down

logger = logging.getLogger(__name__)
_ringer = ThreadPoolExecutor(1, "ringer")


def queue_of(kind: str) -> str:
    return "worker" if kind in settings.QUICK_JOBS else "grader"


def ring(job_id: int, kind: str) -> None:
    app.send_task("fairmark.jobs.tasks.run", args=[job_id], queue=queue_of(kind))


def ring_soon(job_id: int, kind: str) -> None:
    """Returns at once, so that a broker which is down or slow holds up no request."""
    _ringer.submit(_ring_unless_stale, job_id, kind, time.monotonic())


def _ring_unless_stale(job_id: int, kind: str, asked_at: float) -> None:
    try:
        if time.monotonic() - asked_at < STALE_SECONDS:
            ring(job_id, kind)
    except Exception:
        logger.warning("The broker does not answer, so job %d waits for a sweep", job_id, exc_info=True)
