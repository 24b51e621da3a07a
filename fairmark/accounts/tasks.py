from django.utils import timezone

from fairmark.accounts.limits import tallies_expire
from fairmark.jobs.celery import app


@app.task
def sweep() -> None:
    tallies_expire(now=timezone.now())
