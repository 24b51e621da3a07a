from django.db import models
from django.utils.translation import gettext_lazy as _

from fairmark.common.numbers import GRADE
from fairmark.courses.models import Assignment, Course, Enrolment, Role
from fairmark.lti.hosts import LONGEST_URL
from fairmark.lti.models.platform import LONGEST_ID, Platform


class Link(models.Model):
    """A course here and a course in an LMS that are the same."""

    course = models.OneToOneField(Course, models.CASCADE, related_name="lms_link")
    platform = models.ForeignKey(Platform, models.PROTECT, related_name="links", db_index=False)
    context_id = models.CharField(max_length=LONGEST_ID)
    title = models.CharField(max_length=200)

    # As the latest launch gave them.
    roster_url = models.CharField(max_length=LONGEST_URL, blank=True)
    columns_url = models.CharField(max_length=LONGEST_URL, blank=True)
    scopes = models.JSONField(default=list)

    sync_asked_at = models.DateTimeField(null=True)  # until it has been tried
    sync_tried_at = models.DateTimeField(null=True)
    sync_outcome = models.TextField(blank=True)
    sync_has_failed = models.BooleanField(default=False)
    erased = models.JSONField(default=list)  # keyed digests of subjects whom a sync must not bring back

    class Meta:
        verbose_name = _("linked course")
        verbose_name_plural = _("linked courses")
        constraints = [models.UniqueConstraint(name="one_link_per_context", fields=["platform", "context_id"])]

    def __str__(self) -> str:
        return self.course.title

    def placement_for(self, assignment: Assignment) -> Placement:
        """Made if there is none."""
        return Placement.objects.get_or_create(assignment=assignment, defaults={"link": self})[0]


class Member(models.Model):
    """Someone in the LMS's course, and the place whose grades are theirs. It lets nobody sign in."""

    link = models.ForeignKey(Link, models.CASCADE, related_name="members", db_index=False)
    subject = models.CharField(max_length=LONGEST_ID)
    role = models.CharField(max_length=10, choices=Role)  # in the LMS
    place = models.OneToOneField(Enrolment, models.CASCADE, null=True, related_name="lms_member")
    person = models.JSONField(default=dict)  # what the LMS says of them, while they have no place
    was_dropped = models.BooleanField(default=False)  # by a sync, and so not by the instructor
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_member_per_subject", fields=["link", "subject"])]


class Placement(models.Model):
    """An assignment whose published grades go to the LMS."""

    link = models.ForeignKey(Link, models.CASCADE, related_name="placements")
    assignment = models.OneToOneField(Assignment, models.CASCADE, related_name="lms_placement")
    column_url = models.CharField(max_length=LONGEST_URL, blank=True)  # its line item, once that is known
    makes_column = models.BooleanField(default=False)  # if the LMS has none
    last_grade_id = models.BigIntegerField(default=0)  # grades are only appended, so a later id means news
    served_at = models.DateTimeField(null=True)


class Score(models.Model):
    """The outbox: what the LMS should hold for one student, and how sending it has gone."""

    class State(models.TextChoices):
        QUEUED = "queued"
        SENT = "sent"
        FAILED = "failed"
        NOTHING = "nothing"  # no grade, and none was ever sent

    placement = models.ForeignKey(Placement, models.CASCADE, related_name="scores", db_index=False)
    student = models.ForeignKey(Enrolment, models.CASCADE, related_name="lms_scores")
    given = models.DecimalField(**GRADE, null=True)  # null takes back what was sent
    maximum = models.DecimalField(**GRADE)
    is_excused = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=0)  # so that the answer to an older send settles nothing

    state = models.CharField(max_length=10, choices=State)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField()
    stamped_at = models.DateTimeField(null=True)  # of the latest send, which may have arrived even if it failed
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_lms_score_per_student", fields=["placement", "student"])]
        indexes = [models.Index(fields=["state", "due_at"])]
