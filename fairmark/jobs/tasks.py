from django.utils import timezone

from fairmark.jobs.celery import app
from fairmark.jobs.running import job_run
from fairmark.jobs.services import jobs_resend


@app.task
def run(job_id: int) -> None:
    job_run(job_id)


@app.task
def sweep() -> None:
    jobs_resend("worker", now=timezone.now())


def sweep_for_graders() -> None:
    """Runs on the graders' own queue, where no backlog of files to clean is ahead of it."""
    jobs_resend("grader", now=timezone.now())
