from django.db.models import F
from django.utils import timezone

from fairmark.jobs.celery import app
from fairmark.jobs.models import PENDING, Job
from fairmark.jobs.services import job_enqueue
from fairmark.lti.launches import LAUNCH_LIFE
from fairmark.lti.models import Launch
from fairmark.lti.outbox import placements_behind, scores_plan
from fairmark.lti.sending import due_scores
from fairmark.lti.syncing import due_links


@app.task
def sweep() -> None:
    """At most one job of each kind is under way, so a slow LMS leaves the other threads free."""
    now = timezone.now()
    Launch.objects.filter(created_at__lt=now - LAUNCH_LIFE).delete()
    for placement in placements_behind().select_related("assignment"):
        scores_plan(placement, now=now)
    if due_scores(now).exists() and not _is_under_way("lti scores"):
        job_enqueue("lti scores")
    link = due_links(now).order_by(F("sync_asked_at").asc(nulls_last=True), "sync_tried_at").first()
    if link and not _is_under_way("lti roster"):
        job_enqueue("lti roster", link_id=link.pk)


def _is_under_way(kind: str) -> bool:
    return Job.objects.filter(kind=kind, state__in=PENDING).exists()
