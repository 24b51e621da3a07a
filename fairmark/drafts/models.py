from django.db import models

from fairmark.courses.models import Assignment, Enrolment


class Draft(models.Model):
    """What a student has typed into one form. It outlives the hand-in, to tell a late save from a new one."""

    student = models.ForeignKey(Enrolment, models.CASCADE, related_name="drafts", db_index=False)
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="drafts")
    name = models.CharField(max_length=30)  # of the form, such as "review 2"
    answers = models.JSONField(default=dict)  # by the field's name
    is_spent = models.BooleanField(default=False)  # handed in or discarded
    saved_at = models.DateTimeField()

    revision = models.PositiveIntegerField(default=0)
    tab = models.CharField(max_length=40, blank=True)  # the one that saved last
    count = models.PositiveIntegerField(default=0)  # of the edits that it had made by then

    class Meta:
        constraints = [models.UniqueConstraint(name="one_draft_per_form", fields=["student", "assignment", "name"])]
