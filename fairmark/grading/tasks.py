from django.utils import timezone

from fairmark.grading.precision import precision_requests_for_news
from fairmark.grading.runs import runs_request_for_closed
from fairmark.jobs.celery import app


@app.task
def sweep() -> None:
    runs_request_for_closed(now=timezone.now())
    precision_requests_for_news(now=timezone.now())
