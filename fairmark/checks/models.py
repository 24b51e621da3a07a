from django.db import models
from django.db.models import Q

from fairmark.courses.models import Assignment, Enrolment
from fairmark.jobs.models import Job
from fairmark.submissions.models import Submission


class CheckPlan(models.Model):
    """The submissions that are most worth a staff grade, as a job last ranked them."""

    assignment = models.OneToOneField(Assignment, models.CASCADE, primary_key=True, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")  # the latest one
    order = models.JSONField(default=list)  # ids of submissions
    ranked_at = models.DateTimeField(null=True)


class Check(models.Model):
    """A submission that the queue gave to one member of staff."""

    class State(models.TextChoices):
        HELD = "held"
        DONE = "done"
        SKIPPED = "skipped"
        LAPSED = "lapsed"

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="checks")
    checker = models.ForeignKey(Enrolment, models.CASCADE, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.HELD)
    taken_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_holder", fields=["submission"], condition=Q(state="held"))]
