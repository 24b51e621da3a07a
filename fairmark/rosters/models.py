import uuid

from django.db import models
from django.utils import timezone

from fairmark.courses.models import Course


class RosterUpload(models.Model):
    """A class list that is being previewed. It may hold grades, so it goes once it is imported or abandoned."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    course = models.ForeignKey(Course, models.CASCADE, related_name="roster_uploads")
    name = models.CharField(max_length=255)
    data = models.BinaryField()
    created_at = models.DateTimeField(default=timezone.now)
    choices = models.TextField(blank=True)  # those of the latest preview, as its form sent them
    outline = models.JSONField(default=dict)  # of the file, read with those choices
    summary = models.JSONField(default=dict)  # of what importing it would do


class PreviewRow(models.Model):
    """One person in the latest preview, kept so that showing a page of it does not read the file again."""

    upload = models.ForeignKey(RosterUpload, models.CASCADE, related_name="rows", db_index=False)
    part = models.CharField(max_length=20)
    words = models.TextField()  # to find them by, without case and accents
    shown = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["upload", "part", "id"])]
