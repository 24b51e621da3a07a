"""What an instructor has said about an LMS's gradebook, kept for the next download."""

from django.db import models

from fairmark.courses.models import Assignment, Course, Enrolment

HEADER_LENGTH = 400


class Matching(models.Model):
    """How one LMS knows a course's students."""

    course = models.ForeignKey(Course, models.CASCADE, related_name="+", db_index=False)
    lms = models.CharField(max_length=20)
    key = models.CharField(max_length=20, blank=True)  # empty for whichever most students have
    left_out = models.ManyToManyField(Enrolment, related_name="+")  # those whom the LMS does not know

    class Meta:
        constraints = [models.UniqueConstraint(name="one_matching_per_lms", fields=["course", "lms"])]


class Column(models.Model):
    """Where an assignment's grades go in one LMS."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="+", db_index=False)
    lms = models.CharField(max_length=20)
    header = models.CharField(max_length=HEADER_LENGTH, blank=True)  # or an id; empty for the assignment's title
    points = models.DecimalField(max_digits=7, decimal_places=2, null=True)  # null for the published scale

    class Meta:
        constraints = [models.UniqueConstraint(name="one_column_per_lms", fields=["assignment", "lms"])]
