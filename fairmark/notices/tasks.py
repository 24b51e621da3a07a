from django.utils import timezone

from fairmark.jobs.celery import app
from fairmark.mail.outbox import outbox_tend
from fairmark.notices.sweeping import notices_queue


@app.task
def sweep() -> None:
    outbox_tend(now=timezone.now())
    notices_queue(now=timezone.now())
