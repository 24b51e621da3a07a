"""Running a job in a worker, under a lease that lapses if the worker dies."""

import logging
import threading
import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.common.outages import is_outage
from fairmark.jobs.models import Job
from fairmark.jobs.services import due_jobs

LEASE = timedelta(seconds=20)
HEARTBEAT_SECONDS = 1
RECONNECT_SECONDS = 1
RETRY_DELAY = timedelta(seconds=5)
MAX_ATTEMPTS = 4
OUTAGE_PATIENCE = timedelta(hours=6)  # for so long, an attempt that an outage ends is not counted

logger = logging.getLogger(__name__)
_importing = threading.Lock()  # threads that import one library together can each be given half of it


class Attempt:
    """One worker's hold on a job. Once another worker has taken over, its updates change nothing."""

    def __init__(self, job: Job) -> None:
        self.row = Job.objects.filter(pk=job.pk, attempts=job.attempts, state=Job.State.RUNNING)
        self.percent = 0
        self.over = threading.Event()

    def report(self, share: float) -> None:
        self.percent = round(100 * share)

    def keep_alive(self) -> None:
        while not self.over.wait(HEARTBEAT_SECONDS):
            try:
                self.row.update(due_at=timezone.now() + LEASE, progress=self.percent)
            except DatabaseError:
                connection.close()  # the next beat reconnects
        connection.close()

    def end(self, state: Job.State, **fields: Any) -> None:
        self._record(state=state, finished_at=timezone.now(), **fields)

    def put_off(self, delay: timedelta, **fields: Any) -> None:
        self._record(state=Job.State.QUEUED, due_at=timezone.now() + delay, **fields)

    def _record(self, **outcome: Any) -> None:
        """Waits for a database that is down. Otherwise the lease would lapse, which counts against the job."""
        while True:
            try:
                self.row.update(**outcome)
                return
            except DatabaseError as error:
                if not is_outage(error):
                    raise
            connection.close()  # the next query reconnects
            time.sleep(RECONNECT_SECONDS)


def job_run(job_id: int) -> None:
    """Run the job unless another worker has it. Handlers are idempotent, as a job can be cut short and run again."""
    now = timezone.now()
    free = due_jobs(now).filter(pk=job_id)
    if not free.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, due_at=now + LEASE):
        return
    job = Job.objects.get(pk=job_id)
    attempt = Attempt(job)
    if job.attempts > MAX_ATTEMPTS:
        attempt.end(
            Job.State.FAILED, error=_("The worker stopped each time it tried this job. It may be out of memory.")
        )
        return
    threading.Thread(target=attempt.keep_alive, daemon=True).start()
    try:
        with _importing:
            handler = import_string(settings.JOB_HANDLERS[job.kind])
        handler(progress=attempt.report, **job.arguments)
    except Refused as refusal:
        attempt.end(Job.State.FAILED, error=str(refusal))
    except Exception as error:
        logger.exception("%s job %d failed on attempt %d", job.kind, job.pk, job.attempts)
        if is_outage(error) and timezone.now() < job.created_at + OUTAGE_PATIENCE:
            attempt.put_off(RETRY_DELAY, attempts=job.attempts - 1)
        elif job.attempts < MAX_ATTEMPTS:
            attempt.put_off(RETRY_DELAY * job.attempts)
        else:
            attempt.end(Job.State.FAILED, error=unexpected(error))
    else:
        attempt.end(Job.State.DONE, progress=100)
    finally:
        attempt.over.set()


def unexpected(error: Exception) -> str:
    """Leaves out the error's own text, which can quote a name or a grade."""
    return _("An unexpected %(error)s. The server's log has more.") % {"error": type(error).__name__}
