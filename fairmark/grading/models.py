import uuid
from copy import copy
from decimal import Decimal
from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext_lazy as _

from fairmark.common.numbers import GRADE, stored
from fairmark.courses.models import Assignment, Course, Enrolment
from fairmark.grading.curve import Curve, Point
from fairmark.grading.letters import MAX_LABEL_CHARACTERS, Threshold
from fairmark.jobs.models import Job
from fairmark.submissions.models import Submission


class Run(models.Model):
    """One computation of a class's grades. Students see none of it until it is published."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="runs", verbose_name=_("assignment"))
    job = models.OneToOneField(Job, models.PROTECT, related_name="+", verbose_name=_("job"))
    method = models.CharField(_("method"), max_length=30)
    created_at = models.DateTimeField(_("created at"))

    # Written with the results, in one transaction.
    finished_at = models.DateTimeField(_("finished at"), null=True)
    parameters = models.JSONField(_("parameters"), default=dict)
    fingerprint = models.CharField(max_length=64, blank=True)  # tells whether the inputs have changed since
    histogram = models.JSONField(default=list)  # of the crowd-grades
    staff_gap = models.DecimalField(**GRADE, null=True)  # staff minus peers, on average over the work that both graded
    staff_gap_count = models.PositiveIntegerField(default=0)
    shift = models.DecimalField(**GRADE, default=0)  # what was added to the peers' grades to close that gap

    class Meta:
        verbose_name = _("run")
        verbose_name_plural = _("runs")

    def __str__(self) -> str:
        return _("Run %(id)s") % {"id": self.pk}

    @property
    def review_percent(self) -> int:
        return int(self.parameters["review_percent"])


class RunInput(models.Model):
    """The arrays that a run was computed from, kept apart because they are large and seldom read."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="input")
    arrays = models.BinaryField()  # a NumPy .npz file


class PrecisionUpdate(models.Model):
    """The latest request to tell the allocator how precise a course's reviewers are."""

    course = models.OneToOneField(Course, models.CASCADE, primary_key=True, related_name="precision_update")
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    requested_at = models.DateTimeField()


class Result(models.Model):
    """What a run found for one student, on the assignment's scale."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="results", db_index=False)
    student = models.ForeignKey(Enrolment, models.CASCADE, related_name="+")
    submission = models.ForeignKey(Submission, models.PROTECT, null=True, related_name="+", db_index=False)
    place = models.PositiveIntegerField()  # rank by crowd-grade before appeals; results without one come last

    consensus = models.DecimalField(**GRADE, null=True)  # null if there is no submission, or nobody has graded it
    low = models.DecimalField(**GRADE, null=True)
    high = models.DecimalField(**GRADE, null=True)
    is_from_staff = models.BooleanField()
    staff_comment = models.TextField(blank=True)
    late_penalty = models.DecimalField(**GRADE, default=0)  # comes off the consensus, down to 0
    is_extended = models.BooleanField(default=False)  # the work can still change, so it has no grade yet

    # Before the share of reviews done. Null if no review was due: the submission is then the whole crowd-grade.
    review_grade = models.DecimalField(**GRADE, null=True)
    rating = models.DecimalField(**GRADE, null=True)  # staff's average rating of their reviews, if it counted
    reviews_done = models.PositiveSmallIntegerField()
    reviews_due = models.PositiveSmallIntegerField()
    review_part = models.DecimalField(**GRADE)  # what reviewing adds to the crowd-grade
    crowd_grade = models.DecimalField(**GRADE, null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_result_per_student", fields=["run", "student"])]
        indexes = [models.Index(fields=["run", "place"])]


class ReviewRulesAtClose(models.Model):
    """The review settings that students worked under, saved before their first change after reviewing closed."""

    assignment = models.OneToOneField(Assignment, models.CASCADE, primary_key=True, related_name="+")
    closed_at = models.DateTimeField()  # the row is valid only while this equals `assignment.reviews_close_at`
    changed_at = models.DateTimeField()
    reviews_due = models.PositiveSmallIntegerField()
    reviews_within_section = models.BooleanField()
    only_authors_review = models.BooleanField()


class FinalScale(models.Model):
    """The top of the final grades, where it is not the assignment's."""

    assignment = models.OneToOneField(Assignment, models.CASCADE, primary_key=True, related_name="+")
    top = models.DecimalField(**GRADE)


class Anchor(models.Model):
    """A point that the curve goes through. It stays put when a new run moves the student that it came from."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="anchors", db_index=False)
    crowd_grade = models.DecimalField(**GRADE)
    final_grade = models.DecimalField(**GRADE)
    student = models.ForeignKey(Enrolment, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["crowd_grade"]
        constraints = [models.UniqueConstraint(name="one_anchor_per_grade", fields=["assignment", "crowd_grade"])]


class Letter(models.Model):
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="letters", db_index=False)
    label = models.CharField(max_length=MAX_LABEL_CHARACTERS)
    least = models.DecimalField(**GRADE)  # the lowest final grade that earns it

    class Meta:
        ordering = ["-least"]
        constraints = [models.UniqueConstraint(name="each_letter_once", fields=["assignment", "label"])]


class Ruling(models.Model):
    """The instructor's decision about one student."""

    class Kind(models.TextChoices):
        OVERRIDE = "override", _("Give a final grade")
        ZERO = "zero", _("Count the missing work as 0")
        EXCUSED = "excused", _("Excuse from this assignment")

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="rulings", db_index=False)
    student = models.ForeignKey(Enrolment, models.PROTECT, related_name="rulings")
    kind = models.CharField(max_length=10, choices=Kind)
    grade = models.DecimalField(**GRADE, null=True)
    reason = models.TextField(blank=True)  # the student reads it

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_ruling_per_student", fields=["assignment", "student"]),
            models.CheckConstraint(
                name="override_has_grade",
                condition=Q(kind="override", grade__isnull=False) | (~Q(kind="override") & Q(grade__isnull=True)),
            ),
        ]


class Regrade(models.Model):
    """A submission's grade after an appeal.

    Unlike a staff grade it is no evidence about anything else: only those who feel undergraded appeal.
    """

    submission = models.OneToOneField(Submission, models.PROTECT, primary_key=True, related_name="regrade")
    grade = models.DecimalField(**GRADE)


class Publication(models.Model):
    """What students see. Later runs, anchors and rulings change nothing until they are published in turn."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="publications", db_index=False)
    number = models.PositiveIntegerField()
    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    top = models.DecimalField(**GRADE)
    points = models.JSONField()  # the curve's pairs of crowd-grade and final grade, as text
    letters = models.JSONField()  # pairs of lowest final grade, as text, and letter
    draft_key = models.CharField(max_length=64)
    published_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_publication_per_number", fields=["assignment", "number"])]

    def curve(self) -> Curve:
        points = [Point(Decimal(crowd), Decimal(final)) for crowd, final in self.points]
        return Curve(points[-1].crowd, self.top, points)

    def thresholds(self) -> list[Threshold]:
        return [Threshold(Decimal(least), label) for least, label in self.letters]

    def current_grades(self) -> models.QuerySet[Grade]:
        """The grades that students see while this is the assignment's latest publication."""
        return Grade.objects.filter_published(max_number=self.number).filter(publication__assignment=self.assignment_id)


class GradeQuerySet(models.QuerySet["Grade"]):
    def filter_published(self, *, max_number: int | None = None) -> Self:
        """The one definition of a published grade: a student's row in the latest publication that has one for them.

        A publication omits dropped students, so a restored student's grade can be in an earlier one, on another
        scale: see `Grade.rescale_final_grade`. `max_number` ignores the publications with a higher number.
        """
        is_current = Q(is_current=True) & (Q() if max_number is None else Q(publication__number__lte=max_number))
        later_grades = Grade.objects.filter(
            is_current,
            student=OuterRef("student"),
            publication__assignment=OuterRef("publication__assignment"),
            publication__number__gt=OuterRef("publication__number"),
        )
        return self.filter(is_current, ~Exists(later_grades))


class Grade(models.Model):
    """A student's outcome. It is saved only as part of a publication; until then it is a draft."""

    class Status(models.TextChoices):
        GRADED = "graded", _("Graded")
        OVERRIDDEN = "overridden", _("Overridden")
        PENDING = "pending", _("Still to come")
        MISSING = "missing", _("Missing")
        ZERO = "zero", _("Missing, counted as 0")
        EXCUSED = "excused", _("Excused")

    publication = models.ForeignKey(Publication, models.CASCADE, related_name="grades")
    student = models.ForeignKey(Enrolment, models.PROTECT, related_name="grades")
    result = models.ForeignKey(Result, models.PROTECT, related_name="+")
    status = models.CharField(max_length=10, choices=Status)
    consensus = models.DecimalField(**GRADE, null=True)
    crowd_grade = models.DecimalField(**GRADE, null=True)
    curved_grade = models.DecimalField(**GRADE, null=True)  # before any override
    final_grade = models.DecimalField(**GRADE, null=True)
    letter = models.CharField(max_length=MAX_LABEL_CHARACTERS, blank=True)
    reason = models.TextField(blank=True)

    shown_since = models.DateTimeField()  # when the student first got a grade, or last got a lower one; times appeals
    is_regraded = models.BooleanField(default=False)  # the work's grade is from an appeal
    is_current = models.BooleanField(default=True)

    objects = GradeQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_grade_per_student", fields=["publication", "student"], condition=Q(is_current=True)
            )
        ]

    @property
    def shows_calculation(self) -> bool:
        return self.crowd_grade is not None and self.status != Grade.Status.EXCUSED

    @property
    def staff_comment(self) -> str:
        """Empty after an appeal, which replaces the staff grade that the comment explains."""
        return "" if self.is_regraded else self.result.staff_comment

    def rescale_final_grade(self, max_grade: Decimal) -> Self:
        """Return an unsaved copy whose final and curved grades are out of `max_grade`, for a table of the class."""
        if self.publication.top == max_grade:
            return self
        rescaled = copy(self)
        rescaled.final_grade, rescaled.curved_grade = (
            None if value is None else stored(value * max_grade / self.publication.top)
            for value in (self.final_grade, self.curved_grade)
        )
        return rescaled
