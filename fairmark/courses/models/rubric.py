from dataclasses import dataclass
from decimal import Decimal

from django.db import models
from django.db.models import Q

from fairmark.common.numbers import GRADE
from fairmark.courses.models.course import Course


class Rubric(models.Model):
    """Serves one assignment: reuse copies it.

    Wording and weights are mended in place. Other criteria or points make a new rubric, so that scores keep the
    meaning that they were given with.
    """

    course = models.ForeignKey(Course, models.PROTECT, related_name="rubrics")
    is_one_grade = models.BooleanField(default=True)  # its only criterion is the assignment's scale, and is not shown
    min_feedback = models.PositiveSmallIntegerField(default=0)  # characters, over all of a review's comments
    staff_notes = models.TextField(blank=True)
    model_answer = models.TextField(blank=True)


@dataclass(frozen=True)
class Level:
    points: Decimal
    name: str
    description: str = ""


class Criterion(models.Model):
    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="criteria")
    position = models.PositiveSmallIntegerField()
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    top = models.DecimalField(**GRADE)
    weight = models.DecimalField(max_digits=7, decimal_places=3, default=Decimal(1))
    level_rows = models.JSONField(default=list)  # points, name and description, best first

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(name="one_criterion_per_position", fields=["rubric", "position"]),
            models.CheckConstraint(name="criterion_counts", condition=Q(top__gt=0, weight__gt=0)),
        ]

    @property
    def levels(self) -> list[Level]:
        """With none, any points up to the top can be given."""
        return [Level(Decimal(points), name, description) for points, name, description in self.level_rows]
