import random
import uuid
from datetime import datetime
from functools import cached_property

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from fairmark.common.query_cache import cached_lookup
from fairmark.courses.models import Assignment, Enrolment, Team
from fairmark.jobs.models import Job
from fairmark.submissions.references import FileReference


def lot() -> float:
    return random.random()


class Submission(models.Model):
    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="submissions", verbose_name=_("assignment"))
    team = models.OneToOneField(Team, models.PROTECT, related_name="submission")
    current = models.OneToOneField("Version", models.PROTECT, null=True, related_name="+")  # null only while created

    is_set_aside = models.BooleanField(default=False)  # all its authors have dropped the course or left the team

    # Kept by the reviews app, so that picking the next submission is one step on one index.
    in_pool = models.BooleanField(default=True)
    likely_reviews = models.IntegerField(default=0)  # in hundredths of a review
    tiebreak = models.FloatField(default=lot)  # how precise its reviewers so far are, plus a lot
    check_lot = models.FloatField(default=lot)  # the lowest are the random spot checks; never shown to anyone
    is_steered_to = models.BooleanField(default=False)  # a random spot check that reviewers are sent to

    class Meta:
        indexes = [
            models.Index(name=name, fields=["assignment", "likely_reviews", tiebreak], condition=among)
            for name, tiebreak, among in (
                ("next_to_review", "tiebreak", Q(in_pool=True)),
                ("next_for_the_imprecise", "-tiebreak", Q(in_pool=True)),
                ("next_to_steer_to", "tiebreak", Q(in_pool=True, is_steered_to=True)),
            )
        ]

    def __str__(self) -> str:
        return _("Submission %(number)s") % {"number": self.pk}

    @property
    def authors(self) -> str:
        return ", ".join(str(student) for student in self.team.students.all() or self.team.former_students.all())


class Version(models.Model):
    """What a team handed in at one moment. Replacing work adds a version and changes none."""

    submission = models.ForeignKey(
        Submission, models.PROTECT, related_name="versions", db_index=False, verbose_name=_("submission")
    )
    number = models.PositiveIntegerField(_("number"))
    text = models.TextField(_("text"), blank=True)
    digest = models.CharField(max_length=64)  # of the text and the files
    sent_by = models.ForeignKey(Enrolment, models.PROTECT, related_name="+", verbose_name=_("sent by"))
    received_at = models.DateTimeField(_("received at"))
    is_late = models.BooleanField(default=False)

    class Meta:
        verbose_name = _("version")
        verbose_name_plural = _("versions")
        constraints = [models.UniqueConstraint(name="one_version_per_number", fields=["submission", "number"])]

    @cached_property
    def file_list(self) -> list[File]:
        return _files_of(self)

    @property
    def receipt(self) -> str:
        return "-".join(self.digest[start : start + 4] for start in (0, 4, 8)).upper()


def storage_name(*given: object) -> str:
    name = uuid.uuid4().hex  # nothing that a user typed reaches the file system
    return f"{name[:2]}/{name}"


class Copy(models.Model):
    """What reviewers get in place of an uploaded file. The versions that kept the file share it."""

    class State(models.TextChoices):
        WAITING = "waiting"
        READY = "ready"
        WITHHELD = "withheld"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)  # known before its job is written
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # until it has ended
    content = models.FileField(upload_to=storage_name, blank=True)  # the original itself, if nothing had to change
    size = models.PositiveBigIntegerField(null=True)
    warnings = models.JSONField(default=list)  # sentences for the authors and staff, never for reviewers
    changes = models.JSONField(default=list)  # likewise

    @property
    def state(self) -> State:
        if self.content:
            return self.State.READY
        # Read from the job, so that nobody waits for one that has been given up.
        return self.State.WAITING if self.job and self.job.is_pending else self.State.WITHHELD


class FileManager(models.Manager["File"]):
    def get_queryset(self) -> models.QuerySet[File]:
        return super().get_queryset().select_related("copy__job")


class File(models.Model):
    version = models.ForeignKey(Version, models.PROTECT, related_name="files", db_index=False)
    position = models.PositiveSmallIntegerField()
    name = models.CharField(max_length=255)  # as uploaded; never shown to reviewers
    size = models.PositiveBigIntegerField()
    digest = models.CharField(max_length=64)
    content = models.FileField(upload_to=storage_name)  # shared by the versions that kept the file
    copy = models.ForeignKey(Copy, models.PROTECT, related_name="files")

    objects = FileManager()

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(name="one_file_per_position", fields=["version", "position"])]

    @property
    def key(self) -> str:
        """The same for this file in every version that has it."""
        return f"{self.digest}:{self.name}"


class DraftUpload(models.Model):
    """A file in a student's draft. Submitting moves `content` to a `File` and deletes this row."""

    student = models.ForeignKey(Enrolment, models.CASCADE, related_name="draft_uploads", db_index=False)
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="draft_uploads")
    name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    digest = models.CharField(max_length=64)  # declared by the client, and verified before `content` is set
    received_size = models.PositiveBigIntegerField(default=0)  # the offset of the next chunk
    content = models.FileField(upload_to=storage_name, blank=True)
    error = models.TextField(blank=True)  # why the received chunks were last discarded
    chosen_at = models.DateTimeField()  # of two files with one name, the one chosen last is submitted
    updated_at = models.DateTimeField()  # when the last chunk was received

    class Meta:
        ordering = ["chosen_at", "pk"]
        constraints = [
            models.UniqueConstraint(
                name="one_upload_per_file", fields=["student", "assignment", "digest", "name", "size"]
            )
        ]

    @property
    def reference(self) -> FileReference:
        return FileReference.from_file(self)

    @property
    def is_complete(self) -> bool:
        return bool(self.content)


class UploadChunk(models.Model):
    upload = models.ForeignKey(DraftUpload, models.CASCADE, related_name="chunks", db_index=False)
    offset = models.PositiveBigIntegerField()
    content = models.FileField(upload_to=storage_name)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_chunk_per_offset", fields=["upload", "offset"])]


class PendingSubmission(models.Model):
    """A submission whose content is fixed by digests, and whose files had not all arrived at `received_at`."""

    class State(models.TextChoices):
        PENDING = "pending"
        COMPLETED = "completed"
        FAILED = "failed"

    student = models.ForeignKey(Enrolment, models.CASCADE, related_name="pending_submissions", db_index=False)
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="pending_submissions")
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+")  # at `received_at`
    text = models.TextField(blank=True)  # cleared when `state` leaves PENDING; the version or the draft has it
    files = models.JSONField()  # serialized `FileReference`s, in order
    digest = models.CharField(max_length=64)  # the future `Version.digest`
    received_at = models.DateTimeField()
    is_late = models.BooleanField()
    expires_at = models.DateTimeField()
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_pending_per_student", fields=["student", "assignment"])]
        indexes = [models.Index(name="active_pending_submissions", fields=["state", "assignment"])]

    @property
    def references(self) -> list[FileReference]:
        return [FileReference.parse(serialized) for serialized in self.files]

    def is_active(self, now: datetime) -> bool:
        return self.state == self.State.PENDING and now < self.expires_at


@cached_lookup
def _files_of(version: Version) -> models.QuerySet[File]:
    return File.objects.filter(version=version)
