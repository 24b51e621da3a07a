import uuid
from datetime import timedelta
from decimal import Decimal

from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from fairmark.common.numbers import GRADE
from fairmark.courses.models.course import Course, Enrolment
from fairmark.courses.models.rubric import Rubric
from fairmark.courses.schedule import Schedule


class Assignment(models.Model):
    """The history names each setting by its verbose name."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    course = models.ForeignKey(Course, models.PROTECT, related_name="assignments", verbose_name=_("course"))
    title = models.CharField(_("title"), max_length=200)
    instructions = models.TextField(_("instructions"), blank=True)

    opens_at = models.DateTimeField(_("opens"))
    submissions_close_at = models.DateTimeField(_("submissions close"))  # the deadline plus the grace
    reviews_close_at = models.DateTimeField(_("reviews close"))
    published_at = models.DateTimeField(_("published"), null=True, blank=True)

    grace_minutes = models.PositiveSmallIntegerField(_("minutes of grace"), default=0)
    late_until = models.DateTimeField(_("late work until"), null=True, blank=True)
    late_percent = models.PositiveSmallIntegerField(_("daily penalty"), default=10)  # percent of the scale

    team_size = models.PositiveSmallIntegerField(_("largest team"), default=1)
    students_form_teams = models.BooleanField(_("students form teams"), default=False)
    reviews_within_section = models.BooleanField(_("reviews within sections"), default=False)
    only_authors_review = models.BooleanField(_("only authors review"), default=False)
    has_self_assessment = models.BooleanField(_("self-assessment"), default=False)

    rubric = models.ForeignKey(Rubric, models.PROTECT, related_name="+")
    top = models.DecimalField(_("top grade"), **GRADE, default=Decimal(10))  # the scale runs from 0
    reviews_due = models.PositiveSmallIntegerField(_("reviews by each student"), default=5)
    review_percent = models.PositiveSmallIntegerField(_("weight of reviewing"), default=25)
    rating_percent = models.PositiveSmallIntegerField(_("weight of ratings"), default=0)  # in the review grade
    appeal_days = models.PositiveSmallIntegerField(_("days to appeal"), default=7)
    has_practice = models.BooleanField(default=False)  # kept by the practice app, to spare every claim a query
    has_extensions = models.BooleanField(default=False)  # likewise
    allows_extra_reviews = models.BooleanField(_("extra reviews"), default=False)
    check_percent = models.PositiveSmallIntegerField(_("spot checks"), default=15)  # percent of the submissions
    # Gives each reviewer work that staff will grade too.
    steers_to_checks = models.BooleanField(_("steering to spot checks"), default=False)
    method = models.CharField(_("method"), max_length=30)
    review_grade_method = models.CharField(_("review grade"), max_length=30)
    # Moves peer grades by their average gap to staff grades.
    shifts_to_staff = models.BooleanField(_("shift to staff"), default=False)

    class Meta:
        verbose_name = _("assignment")
        verbose_name_plural = _("assignments")
        ordering = ["reviews_close_at", "submissions_close_at", "id"]  # also the order of grading history
        indexes = [models.Index(fields=["reviews_close_at"])]
        constraints = [
            models.CheckConstraint(
                name="dates_in_order",
                condition=Q(opens_at__lte=F("submissions_close_at"), submissions_close_at__lte=F("reviews_close_at")),
            ),
            models.CheckConstraint(
                name="settings_in_range",
                condition=Q(top__gt=0, reviews_due__gte=1, review_percent__lte=100, rating_percent__lte=100),
            ),
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def schedule(self) -> Schedule:
        """The class's dates. A student's own are on their seat."""
        return Schedule(
            opens_at=self.opens_at,
            submissions_due_at=self.submissions_close_at - timedelta(minutes=self.grace_minutes),
            submissions_close_at=self.submissions_close_at,
            late_until=self.late_until,
            reviews_close_at=self.reviews_close_at,
            is_published=self.published_at is not None,
        )


class Extension(models.Model):
    """One student's later deadlines."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="extensions")
    student = models.ForeignKey(Enrolment, models.CASCADE, related_name="extensions")
    submissions_close_at = models.DateTimeField(null=True)  # null if only the reviews are extended; else the team's
    reviews_close_at = models.DateTimeField()
    personal_reviews_close_at = models.DateTimeField(null=True)  # if given to them alone; it outlives the team's
    granted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_extension_per_student", fields=["student", "assignment"]),
            models.CheckConstraint(
                name="extension_in_order", condition=Q(submissions_close_at__lte=F("reviews_close_at"))
            ),
        ]


class DuesAtClose(models.Model):
    """What students owed when reviewing closed. No later change to the class can ask more of them."""

    assignment = models.OneToOneField(Assignment, models.CASCADE, primary_key=True, related_name="+")
    closed_at = models.DateTimeField()  # it holds only while this is the assignment's deadline
    lowered = models.JSONField()  # by enrolment id, for those who owed fewer reviews than the assignment asked
