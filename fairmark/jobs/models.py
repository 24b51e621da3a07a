from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _


class Job(models.Model):
    """Work for a background worker. This row is the record; the broker's message is only a doorbell."""

    class State(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")

    kind = models.CharField(_("kind"), max_length=50)  # a key of the JOB_HANDLERS setting
    arguments = models.JSONField(_("arguments"), default=dict)
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.QUEUED)
    progress = models.PositiveSmallIntegerField(_("percent done"), default=0)
    attempts = models.PositiveSmallIntegerField(_("attempts"), default=0)
    error = models.TextField(_("error"), blank=True)
    created_at = models.DateTimeField(_("queued"), default=timezone.now)
    due_at = models.DateTimeField(
        _("due"),
        default=timezone.now,
        help_text=_("When a worker may take it: for a running job, the end of its lease."),
    )
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True)

    class Meta:
        verbose_name = _("job")
        verbose_name_plural = _("jobs")
        indexes = [models.Index(fields=["state", "due_at"])]

    def __str__(self) -> str:
        return gettext("%(kind)s job %(number)s") % {"kind": self.kind, "number": self.pk}

    @property
    def is_pending(self) -> bool:
        return self.state in PENDING


PENDING = (Job.State.QUEUED, Job.State.RUNNING)
