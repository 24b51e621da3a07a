from django.db import models
from django.utils.translation import gettext_lazy as _


class Role(models.TextChoices):
    WEB = "web", _("Web server")
    WORKER = "worker", _("Worker")  # mail, file cleaning and sweeps
    GRADER = "grader", _("Grader")  # the jobs that can take long
    SCHEDULER = "scheduler", _("Scheduler")


class Pulse(models.Model):
    """The last sign of life of one process."""

    role = models.CharField(max_length=20)  # a Role, or `pulses.SWEEPS`
    host = models.CharField(max_length=255)
    process = models.PositiveIntegerField()
    set_up = models.CharField(max_length=64)  # equal for those that share a secret key and files
    at = models.DateTimeField()

    class Meta:
        verbose_name = verbose_name_plural = _("status")
        constraints = [models.UniqueConstraint(name="one_pulse_per_process", fields=["role", "host", "process"])]
