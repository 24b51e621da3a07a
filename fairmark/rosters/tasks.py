from django.utils import timezone

from fairmark.jobs.celery import app
from fairmark.rosters.importing import uploads_expire


@app.task
def sweep() -> None:
    uploads_expire(now=timezone.now())
