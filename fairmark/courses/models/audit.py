from django.db import models
from django.utils import timezone

from fairmark.courses.models.assignment import Assignment


class AuditEntry(models.Model):
    """Something that staff did to an assignment or its grades. Entries are only ever added."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="audit_entries")
    actor = models.CharField(max_length=420)  # text, so that it outlives the actor's place in the course
    action = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
