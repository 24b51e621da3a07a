"""What a student would see change between a published grade and a new one."""

from dataclasses import dataclass
from decimal import Decimal

from django.db import models
from django.utils.translation import gettext_lazy as _

from fairmark.common.numbers import rounded
from fairmark.grading.models import Grade


class Aspect(models.TextChoices):
    GRADE = "grade", _("Grade")
    SCALE = "scale", _("New scale")
    NOTE = "note", _("Your note changes")
    STAFF_COMMENT = "staff_comment", _("The staff comment changes")
    CALCULATION = "calculation", _("The calculation changes")


@dataclass(frozen=True)
class Change:
    before: Grade | None
    after: Grade
    max_grade: Decimal  # of `after`, which has no publication if it is a draft

    @property
    def is_rescaled(self) -> bool:
        return self.before is not None and self.before.publication.top != self.max_grade

    @property
    def moves(self) -> Decimal | None:
        """The difference between the final grades, both out of `max_grade`."""
        before = self.before.rescale_final_grade(self.max_grade).final_grade if self.before else None
        if before is None or self.after.final_grade is None:
            return None
        return rounded(self.after.final_grade) - rounded(before)

    @property
    def aspects(self) -> list[Aspect]:
        """Empty if the student would see no change. `draft_queries.only_changed` filters by the same rules."""
        if self.before is None:
            return [Aspect.GRADE]
        before, after = self.before.rescale_final_grade(self.max_grade), self.after
        is_changed = {
            Aspect.GRADE: _get_outcome(before) != _get_outcome(after),
            Aspect.SCALE: self.is_rescaled,
            Aspect.NOTE: before.reason != after.reason,
            Aspect.STAFF_COMMENT: before.staff_comment != after.staff_comment,
            Aspect.CALCULATION: _get_calculation_figures(before) != _get_calculation_figures(after),
        }
        return [aspect for aspect in Aspect if is_changed[aspect]]

    @property
    def other_aspects(self) -> list[Aspect]:
        """The `aspects` that a table of grades does not show. A new grade implies a new calculation."""
        aspects = self.aspects
        implied = (Aspect.GRADE, Aspect.SCALE, *([Aspect.CALCULATION] if Aspect.GRADE in aspects else []))
        return [aspect for aspect in aspects if aspect not in implied]


def _get_outcome(grade: Grade) -> tuple[str, Decimal | None, str]:
    return grade.status, rounded(grade.final_grade), grade.letter


def _get_calculation_figures(grade: Grade) -> list[Decimal | int | None]:
    if not grade.shows_calculation:
        return []
    result = grade.result
    figures = (grade.consensus, grade.crowd_grade, grade.curved_grade)
    figures_of_result = (result.late_penalty, result.review_grade, result.review_part)
    rounded_figures = [rounded(value) for value in (*figures, *figures_of_result)]
    return [*rounded_figures, result.reviews_done, result.reviews_due, result.is_from_staff or grade.is_regraded]
