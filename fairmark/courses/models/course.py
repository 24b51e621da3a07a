import uuid
from functools import cached_property

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from fairmark.accounts.models import NAME_LENGTH, User
from fairmark.courses.sections import section_key


class Course(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    title = models.CharField(_("title"), max_length=200)
    time_zone = models.CharField(_("time zone"), max_length=64)
    join_code = models.CharField(max_length=32, unique=True, null=True, blank=True, editable=False)
    is_demo = models.BooleanField(_("demo"), default=False, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)
    archived_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        verbose_name = _("course")
        verbose_name_plural = _("courses")

    def __str__(self) -> str:
        return self.title

    @cached_property
    def shared_names(self) -> set[str]:
        """Those that more than one student has."""
        students = self.enrolments.filter(role=Role.STUDENT, dropped_at=None).exclude(name="")
        return set(dict(students.values_list("name").annotate(holders=models.Count("*")).filter(holders__gt=1)))


class Role(models.TextChoices):
    STUDENT = "student", _("Student")
    TA = "ta", _("Teaching assistant")
    INSTRUCTOR = "instructor", _("Instructor")


class Enrolment(models.Model):
    """A place in a course. It is there before its holder has an account, and all coursework hangs on it."""

    course = models.ForeignKey(Course, models.PROTECT, related_name="enrolments", verbose_name=_("course"))
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="enrolments", verbose_name=_("account"))
    role = models.CharField(_("role"), max_length=10, choices=Role)
    name = models.CharField(_("name"), max_length=NAME_LENGTH, blank=True)
    login = models.CharField(_("login"), max_length=254)
    # The secret of its personal link, until that is used.
    invite_code = models.CharField(max_length=32, unique=True, null=True, blank=True, editable=False)
    dropped_at = models.DateTimeField(_("dropped"), null=True, blank=True)
    erased_at = models.DateTimeField(null=True, blank=True, editable=False)  # then only its review grades remain

    # As the roster has them. Ids are text: 0041207 is not 41207.
    email = models.CharField(_("email address"), max_length=254, blank=True)
    student_id = models.CharField(_("student ID"), max_length=254, blank=True)
    lms_login = models.CharField(_("username"), max_length=254, blank=True)
    lms_id = models.CharField(_("Canvas ID"), max_length=254, blank=True)
    section = models.CharField(_("section"), max_length=254, blank=True)
    section_key = models.GeneratedField(
        expression=section_key(), output_field=models.CharField(max_length=254), db_persist=True
    )
    group = models.CharField(_("group"), max_length=254, blank=True)

    only_sections = models.JSONField(default=list, blank=True)  # those that a TA is limited to; empty for all
    barred = models.ManyToManyField("self", blank=True)  # neither reviews the other's work

    class Meta:
        verbose_name = _("enrolment")
        verbose_name_plural = _("enrolments")
        constraints = [
            models.UniqueConstraint(name="one_place_per_account", fields=["user", "course"]),
            models.UniqueConstraint(name="one_place_per_address", fields=["course", "login"]),
        ]
        indexes = [
            models.Index(fields=["course", "role", "dropped_at", "name"]),
            models.Index(fields=["course", "section_key"]),
        ]

    def __str__(self) -> str:
        return self.name or self.login

    @property
    def is_staff(self) -> bool:
        return self.role != Role.STUDENT

    @property
    def is_instructor(self) -> bool:
        return self.role == Role.INSTRUCTOR


class JoinRequest(models.Model):
    """Someone who came by the join link. They see nothing of the course until the instructor approves."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="join_requests")
    user = models.ForeignKey(User, models.CASCADE, related_name="join_requests")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_request_per_account", fields=["course", "user"])]
