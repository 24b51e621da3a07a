from django.utils import timezone

from fairmark.jobs.celery import app
from fairmark.reviews.allocation import holds_release


@app.task
def sweep() -> None:
    holds_release(now=timezone.now())
