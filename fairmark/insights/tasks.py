from fairmark.insights.reports import report_request_when_idle
from fairmark.jobs.celery import app


@app.task
def sweep() -> None:
    report_request_when_idle()
