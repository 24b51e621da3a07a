from decimal import Decimal

from django.db import models

from fairmark.courses.models import Enrolment, Rubric
from fairmark.courses.rubrics import Mark, rubric_grade
from fairmark.courses.scoring import marks_of
from fairmark.submissions.models import Submission, Version


class SelfAssessment(models.Model):
    """What one student makes of their own work. Nothing that computes a grade reads it."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="self_assessments", db_index=False)
    student = models.ForeignKey(Enrolment, models.CASCADE, related_name="self_assessments")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")  # as the work stood then
    rubric = models.ForeignKey(Rubric, models.PROTECT, related_name="+")
    points = models.JSONField()  # for each criterion, as text
    criterion_comments = models.JSONField()
    comment = models.TextField(blank=True)
    saved_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_self_assessment_each", fields=["submission", "student"])]

    @property
    def given_points(self) -> list[Decimal]:
        return [Decimal(points) for points in self.points]

    @property
    def grade(self) -> Decimal:
        """Not stored, since weights can be mended."""
        return rubric_grade(list(self.rubric.criteria.all()), self.given_points, self.submission.assignment.top)

    @property
    def marks(self) -> list[Mark]:
        return marks_of(list(self.rubric.criteria.all()), self.points, self.criterion_comments)
