from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from fairmark.accounts.http import Request
from fairmark.jobs.models import Job


def job_progress(request: Request, job: Job | None) -> HttpResponse:
    """The answer to a page that polls while a job is under way. When it ends, that page reloads."""
    if job is None or not job.is_pending:
        return HttpResponseClientRefresh()
    return render(request, "insights/_progress.html", {"job": job, "poll": request.path})
