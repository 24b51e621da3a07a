import uuid
from collections.abc import Sequence
from functools import cached_property

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from fairmark.common.numbers import GRADE
from fairmark.courses.models import Assignment, Criterion, Enrolment
from fairmark.courses.rubrics import Mark, brief, overall_words
from fairmark.submissions.models import Submission, Version

TOP_RATING = 10


def label_of(number: int) -> str:
    """What a reviewer knows the work of their review of this number as."""
    return gettext("Submission %(number)s") % {"number": number}


class Review(models.Model):
    """One student's look at one submission. Its random id is the only one that the reviewer sees."""

    class State(models.TextChoices):
        OPEN = "open", _("Under way")
        SUBMITTED = "submitted", _("Handed in")
        DECLINED = "declined", _("Declined")
        # It no longer counts for the work. If it was finished, its reviewer keeps the credit.
        WITHDRAWN = "withdrawn", _("Withdrawn")

    RATINGS = range(TOP_RATING + 1)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    assignment = models.ForeignKey(
        Assignment, models.PROTECT, related_name="reviews", db_index=False, verbose_name=_("assignment")
    )
    submission = models.ForeignKey(
        Submission, models.PROTECT, related_name="reviews", db_index=False, verbose_name=_("submission")
    )
    version = models.ForeignKey(Version, models.PROTECT, related_name="+", db_index=False)
    reviewer = models.ForeignKey(
        Enrolment, models.PROTECT, related_name="reviews", db_index=False, verbose_name=_("reviewer")
    )
    number = models.PositiveSmallIntegerField(_("number"))  # the reviewer's first, second, … of this assignment
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.OPEN)
    assigned_at = models.DateTimeField(_("assigned"))
    finished_at = models.DateTimeField(_("finished"), null=True)

    grade = models.DecimalField(_("grade"), **GRADE, null=True)  # follows from the scores
    # All its words: the comments on the criteria, then the overall one.
    comment = models.TextField(_("comment"), blank=True)
    rank = models.PositiveSmallIntegerField(_("place"), null=True)  # among the reviewer's own reviews; 1 is the best
    rating = models.PositiveSmallIntegerField(_("rating"), null=True)  # how thorough staff found the review

    is_helpful = models.BooleanField(_("found helpful"), default=False)  # as an author found it
    report = models.TextField(_("report"), blank=True)  # why an author asked staff to look at it
    reported_at = models.DateTimeField(_("reported"), null=True)
    is_hidden = models.BooleanField(_("hidden"), null=True)  # its words, from the authors; null until staff decide

    decline_reason = models.TextField(_("reason for declining"), blank=True)
    decline_accepted = models.BooleanField(_("decline accepted"), default=False)
    # Set by a migration if release 0.1.0 counted this decline. It keeps its full credit.
    is_legacy_decline = models.BooleanField(default=False, db_default=False, editable=False)
    # Set if this decline met `duty.confirms_declines`. Every decline of the same version then counts, permanently.
    confirms_declines = models.BooleanField(default=False, db_default=False, editable=False)

    likelihood = models.PositiveSmallIntegerField()  # what it now adds to its submission's likely reviews
    revision = models.PositiveIntegerField(default=0)  # rises with each change that can move a grade

    marks: Sequence[Mark] = ()  # once `with_marks` has loaded them

    class Meta:
        verbose_name, verbose_name_plural = _("review"), _("reviews")
        constraints = [
            models.UniqueConstraint(name="one_review_per_submission", fields=["submission", "reviewer"]),
            models.UniqueConstraint(name="one_review_per_number", fields=["reviewer", "assignment", "number"]),
            models.UniqueConstraint(
                name="one_open_review", fields=["assignment", "reviewer"], condition=Q(state="open")
            ),
            models.CheckConstraint(
                name="graded_if_submitted",
                condition=Q(state="submitted", grade__isnull=False, rank__isnull=False)
                | (~Q(state="submitted") & Q(grade__isnull=True, rank__isnull=True)),
            ),
        ]
        indexes = [
            models.Index(fields=["assignment", "state", "reviewer", "revision"]),
            models.Index(fields=["assignment", "id"]),
            models.Index(name="found_helpful", fields=["assignment"], condition=Q(is_helpful=True)),
            models.Index(name="reported", fields=["assignment", "reported_at"], condition=Q(reported_at__isnull=False)),
            models.Index(fields=["submission", "state", "grade"]),
            models.Index(fields=["assignment", "finished_at"]),
            # Holds all that it takes to count each student's finished reviews, in their order.
            models.Index(
                name="finished_by",
                fields=["assignment", "reviewer", "finished_at"],
                condition=Q(finished_at__isnull=False),
            ),
            models.Index(
                name="still_held", fields=["assignment", "assigned_at"], condition=Q(state="open", likelihood__gt=0)
            ),
        ]

    def __str__(self) -> str:
        return gettext("Review %(id)s") % {"id": self.pk}

    @property
    def comment_for_authors(self) -> str:
        return "" if self.is_hidden else self.comment

    @property
    def overall_comment(self) -> str:
        """Its words, less those that its marks show."""
        return overall_words(self.comment, (mark.comment for mark in self.marks))

    @property
    def shown_grade(self) -> str:
        return "" if self.grade is None else brief(self.grade)

    @property
    def draft_name(self) -> str:
        return f"review {self.number}"

    @cached_property
    def label(self) -> str:
        return label_of(self.number)


class ReviewerRecord(models.Model):
    """What allocation knows of a reviewer from the course so far."""

    reviewer = models.OneToOneField(Enrolment, models.CASCADE, primary_key=True, related_name="record")
    edge = models.FloatField()  # their precision over the median reviewer's, less 1; 0 if it is unknown
    finish_rate = models.FloatField()  # the chance that they grade work that they are handed


class Score(models.Model):
    review = models.ForeignKey(Review, models.CASCADE, related_name="scores", db_index=False)
    criterion = models.ForeignKey(Criterion, models.PROTECT, related_name="+", db_index=False)
    points = models.DecimalField(**GRADE)
    comment = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_score_per_criterion", fields=["review", "criterion"])]


class StaffGrade(models.Model):
    """Stands in place of whatever the reviews come to."""

    submission = models.OneToOneField(Submission, models.PROTECT, primary_key=True, related_name="staff_grade")
    grade = models.DecimalField(**GRADE)
    comment = models.TextField(blank=True)  # the authors read it once grades are published
    # If true, `grade` is the submission's grade but is no input to any method, review grade or quality figure.
    is_penalty = models.BooleanField(default=False, db_default=False)
    is_detected_penalty = False  # not stored; `checks.penalties.annotate_detected_penalties` sets it
    grader = models.CharField(max_length=254)
    graded_at = models.DateTimeField()
