from django.db import models

from fairmark.common.numbers import GRADE
from fairmark.courses.models import Assignment, Enrolment
from fairmark.submissions.models import storage_name

MAX_SAMPLES = 10


class Scored(models.Model):
    grade = models.DecimalField(**GRADE)
    # In the order of the rubric's criteria, and empty if there was only a grade.
    points = models.JSONField(default=list)
    comments = models.JSONField(default=list)

    class Meta:
        abstract = True


class Sample(Scored):
    """Work that staff have graded, for students to practise on before they review classmates."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="samples")
    text = models.TextField(blank=True)
    file = models.FileField(upload_to=storage_name, blank=True)
    file_name = models.CharField(max_length=30, blank=True)  # a neutral one: a sample is often a past student's work
    reasons = models.TextField()

    class Meta:
        ordering = ["pk"]


class Attempt(Scored):
    """A student's review of a sample. It cannot be revised, since the staff's grade is shown right after."""

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="attempts", db_index=False)
    student = models.ForeignKey(Enrolment, models.CASCADE, related_name="+")
    comment = models.TextField()  # all its words, as a review has them
    created_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_attempt_per_sample", fields=["sample", "student"])]
