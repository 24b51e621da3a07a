"""A rubric as its instructor sees it, saved or not."""

from dataclasses import dataclass, replace
from decimal import Decimal

from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from fairmark.courses.models import Assignment, Criterion, Role, Rubric
from fairmark.courses.policy import Seat
from fairmark.courses.rubrics import shown_criteria


@dataclass(frozen=True)
class Design:
    criteria: list[Criterion]  # none for one overall grade; one without an id is new
    min_feedback: int
    staff_notes: str
    model_answer: str

    @property
    def structure(self) -> list[tuple[int, Decimal, list[str]]]:
        """What the scores that were given depend on."""
        return [(one.pk, one.top, [row[0] for row in one.level_rows]) for one in self.criteria]

    @property
    def weights(self) -> list[Decimal]:
        return [criterion.weight for criterion in self.criteria]

    @property
    def wording(self) -> list[tuple[str, str, list[list[str]]]]:
        return [(one.title, one.description, one.level_rows) for one in self.criteria]

    @property
    def stamp(self) -> str:
        """The same for two designs that read the same."""
        numbers = [(one.top.normalize(), one.weight.normalize()) for one in self.criteria]
        content = self.wording, numbers, self.min_feedback, self.staff_notes, self.model_answer
        return salted_hmac("rubric", repr(content), algorithm="sha1").hexdigest()

    def reusing(self, other: Rubric) -> Design:
        """Notes and model answers belong to their own assignment, and do not come along."""
        criteria = shown_criteria(other)
        for criterion in criteria:
            criterion.pk = None
        return replace(self, criteria=criteria, min_feedback=other.min_feedback)


def design_of(rubric: Rubric) -> Design:
    return Design(shown_criteria(rubric), rubric.min_feedback, rubric.staff_notes, rubric.model_answer)


def reusable(seat: Seat) -> QuerySet[Assignment]:
    """The other assignments with criteria, in every course that this instructor teaches."""
    taught = Assignment.objects.filter(
        course__enrolments__user=seat.member.user_id,
        course__enrolments__role=Role.INSTRUCTOR,
        course__enrolments__dropped_at=None,
    )
    return taught.filter(rubric__is_one_grade=False).exclude(pk=seat.assignment.pk)
