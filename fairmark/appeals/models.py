from django.db import models
from django.db.models import Q

from fairmark.common.numbers import GRADE
from fairmark.courses.models import Assignment, Enrolment
from fairmark.grading.models import Grade
from fairmark.submissions.models import Submission


class Appeal(models.Model):
    """A student asks staff to look at a published grade again."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="appeals", db_index=False)
    student = models.ForeignKey(Enrolment, models.PROTECT, related_name="+")
    against = models.OneToOneField(Grade, models.PROTECT, related_name="+")
    submission = models.ForeignKey(Submission, models.PROTECT, null=True, related_name="+")  # that the grade was for
    reason = models.TextField()
    created_at = models.DateTimeField()

    # The latest answer. An amendment first copies these four fields to a `SupersededAnswer`.
    answer = models.TextField(blank=True)
    new_grade = models.DecimalField(**GRADE, null=True)  # for the submission; null if its grade stands
    answered_by = models.CharField(max_length=254, blank=True)
    answered_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["assignment", "student"])]
        constraints = [
            models.UniqueConstraint(
                name="one_open_appeal", fields=["assignment", "student"], condition=Q(answered_at=None)
            )
        ]

    def list_answers(self) -> list[Appeal | SupersededAnswer]:
        """Oldest first. The last is the appeal itself, which holds the latest answer."""
        return [*self.superseded_answers.all(), self] if self.answered_at else []

    @property
    def has_lowered(self) -> bool:
        """Whether `new_grade` is below the appealed grade or the grade of a superseded answer."""
        earlier_grades = [self.against.consensus, *(answer.new_grade for answer in self.superseded_answers.all())]
        return self.new_grade is not None and any(self.new_grade < (grade or 0) for grade in earlier_grades)


class SupersededAnswer(models.Model):
    """An answer that staff later amended. Rows are only appended."""

    appeal = models.ForeignKey(Appeal, models.CASCADE, related_name="superseded_answers")
    answer = models.TextField()
    new_grade = models.DecimalField(**GRADE, null=True)
    answered_by = models.CharField(max_length=254)
    answered_at = models.DateTimeField()

    class Meta:
        ordering = ["pk"]
