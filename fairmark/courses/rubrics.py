"""From points on criteria to a grade, and the making and copying of rubrics."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from fairmark.common.errors import Invalid
from fairmark.common.numbers import exact, on_scale, rounded, stored
from fairmark.common.query_cache import cached_lookup
from fairmark.courses.models import Course, Criterion, Rubric

MAX_CRITERIA = 20
MAX_CRITERION_COMMENT_CHARACTERS = 5_000


@dataclass(frozen=True)
class Mark:
    """What someone gave, and said, on one criterion."""

    criterion: Criterion
    points: Decimal | None  # None where the reader may not know them
    comment: str = ""

    @property
    def level(self) -> str:
        return next((level.name for level in self.criterion.levels if level.points == self.points), "")


def overall_criterion(top: Decimal) -> Criterion:
    """One overall grade is a rubric of one criterion."""
    return Criterion(position=1, title=_("Overall"), top=top)


def rubric_copy(rubric: Rubric, *, course: Course) -> Rubric:
    """For a copy of the rubric's own assignment, so the notes and the model answer go along."""
    moved = copy(rubric)
    moved.course = course
    return rubric_save_as_new(moved, rubric.criteria.all())


def rubric_for_scale(rubric: Rubric, top: Decimal) -> Rubric:
    """The rubric that an assignment has once its scale is changed. Criteria have their own points, and fit any."""
    return rubric_save_as_new(rubric, [overall_criterion(top)]) if rubric.is_one_grade else rubric


def rubric_save_as_new(rubric: Rubric, criteria: Iterable[Criterion]) -> Rubric:
    new, its_criteria = copy(rubric), [copy(criterion) for criterion in criteria]
    new.pk = None
    new.save(force_insert=True)
    for position, criterion in enumerate(its_criteria, 1):
        criterion.pk, criterion.rubric, criterion.position = None, new, position
    Criterion.objects.bulk_create(its_criteria)
    return new


@cached_lookup
def criteria_of(rubric: Rubric) -> QuerySet[Criterion]:
    return Criterion.objects.filter(rubric=rubric)


def shown_criteria(rubric: Rubric) -> list[Criterion]:
    """None, and no query, for one overall grade."""
    return [] if rubric.is_one_grade else criteria_of(rubric)


def rubric_grade(criteria: Sequence[Criterion], points: Sequence[Decimal], top: Decimal) -> Decimal:
    """The weighted share of the points, on the assignment's scale."""
    earned = sum(criterion.weight * given / criterion.top for criterion, given in zip(criteria, points, strict=True))
    return stored(top * earned / sum(criterion.weight for criterion in criteria))


def brief(grade: Decimal) -> str:
    """A total can have endless places. It is shown to two at most."""
    return exact(rounded(grade))


def with_shares(criteria: Sequence[Criterion]) -> list[tuple[Criterion, Decimal]]:
    """Each criterion with the percentage of the grade that it makes up."""
    total = sum(criterion.weight for criterion in criteria)
    return [(criterion, 100 * criterion.weight / total) for criterion in criteria]


def allowed_points(criterion: Criterion, points: Decimal) -> Decimal:
    """Return points that someone gave, ready to store, or refuse them."""
    offered = [level.points for level in criterion.levels]
    if offered and points not in offered:
        details = {"criterion": criterion.title, "points": ", ".join(map(exact, offered))}
        raise Invalid(_("“%(criterion)s” takes one of %(points)s.") % details, field="scores")
    if not (points.is_finite() and 0 <= points <= criterion.top):
        details = {"criterion": criterion.title, "top": exact(criterion.top)}
        raise Invalid(_("“%(criterion)s” takes points from 0 to %(top)s.") % details, field="scores")
    return on_scale(points, criterion.top)


def all_words(criterion_comments: Iterable[str], overall: str = "") -> str:
    """A review's comments as one text. Titles are left out: they would make every review longer and more alike."""
    return "\n\n".join(filter(None, [*criterion_comments, overall]))


def overall_words(words: str, criterion_comments: Iterable[str]) -> str:
    """Take the overall comment back out of `all_words`."""
    return words.removeprefix(all_words(criterion_comments)).removeprefix("\n\n")


def require_enough_feedback(rubric: Rubric, words: str) -> None:
    written = len(" ".join(words.split()))
    if written < rubric.min_feedback:
        too_short = ngettext(
            "Write at least %(least)s character of feedback in all. So far there are %(written)s.",
            "Write at least %(least)s characters of feedback in all. So far there are %(written)s.",
            rubric.min_feedback,
        )
        raise Invalid(too_short % {"least": rubric.min_feedback, "written": written}, field="comment")
