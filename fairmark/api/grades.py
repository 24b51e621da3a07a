from typing import Any
from uuid import UUID

from django.db.models import Q
from rest_framework import serializers

from fairmark.api.bodies import Body
from fairmark.api.operations import ApiRequest, chosen, cleaned, operation
from fairmark.api.paging import Search, page, page_by_student
from fairmark.api.shapes import MemberSerializer, Shape, number, one_of
from fairmark.common.http import search_words
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import INSTRUCTORS, STAFF, in_sight, member_or_404, seat_or_404
from fairmark.courses.selectors import named, seat_and_student_or_404, students_in_sight
from fairmark.grading.draft import draft_or_refused
from fairmark.grading.exports import published_grades, rescale_grades
from fairmark.grading.forms import MissingForm, RulingForm
from fairmark.grading.gradebook import gradebook_columns, gradebook_lines
from fairmark.grading.models import Grade, Ruling
from fairmark.grading.rulings import missing_rule, ruling_set
from fairmark.grading.selectors import publication_or_refused


class OutcomeSerializer(Shape):
    status = one_of(Grade.Status)
    final_grade = number()
    letter = serializers.CharField()


class GradeSerializer(OutcomeSerializer):
    student = MemberSerializer()
    submission = serializers.CharField(source="result.submission_id", allow_null=True)
    consensus = number()
    low = number("result.low", "With `high`, a 90% interval for the grade that staff would give.")
    high = number("result.high")
    late_penalty = serializers.FloatField(source="result.late_penalty")
    review_grade = number("result.review_grade", "Before the share of reviews done. Null if no review was due.")
    reviews_done = serializers.IntegerField(source="result.reviews_done")
    reviews_due = serializers.IntegerField(source="result.reviews_due")
    crowd_grade = number()
    reason = serializers.CharField()


class GradeFilters(Search):
    published = serializers.BooleanField(default=False, help_text="What students see, in place of the latest run.")


class RulingSerializer(Shape):
    student = MemberSerializer()
    kind = one_of(Ruling.Kind)
    grade = number()
    reason = serializers.CharField()


class RulingBody(Body):
    form = RulingForm
    kind = serializers.ChoiceField(Ruling.Kind.choices)


class GradebookLineSerializer(Shape):
    student = MemberSerializer()
    grades = serializers.DictField(child=OutcomeSerializer(), help_text="By the id of the assignment.")
    percent = number()


@operation(lists=GradeSerializer, filters=GradeFilters)
def listing(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Staff: the latest run with the curve and rulings, unrounded."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    wanted = (
        Q(student__dropped_at=None) & named(search_words(request), "student__") & in_sight(seat.member, "student__")
    )
    if chosen(request)["published"]:
        publication = publication_or_refused(seat.assignment)
        grades = published_grades(publication).filter(wanted)
        return page_by_student(request, grades, lambda rows: list(rescale_grades(rows, publication)))
    draft = draft_or_refused(seat.assignment)
    return page_by_student(request, draft.results().filter(wanted), draft.grades)


@operation(lists=RulingSerializer)
def rulings(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Instructors: the decisions about single students."""
    made = seat_or_404(request.user, assignment_id, INSTRUCTORS).assignment.rulings
    return page(request, made.filter(student__dropped_at=None).select_related("student"))


@operation(takes=RulingBody)
def rule(request: ApiRequest, assignment_id: UUID, student_id: int) -> None:
    """Instructors: override a final grade, count missing work as 0, or excuse a student."""
    ruling_set(*seat_and_student_or_404(request.user, assignment_id, student_id), **cleaned(request))


@operation()
def unrule(request: ApiRequest, assignment_id: UUID, student_id: int) -> None:
    """Instructors: return a student to the computed grade."""
    ruling_set(*seat_and_student_or_404(request.user, assignment_id, student_id), kind=None)


@operation(takes=MissingForm)
def rule_missing(request: ApiRequest, assignment_id: UUID) -> None:
    """Instructors: decide alike for all who handed in nothing and have no ruling yet."""
    missing_rule(seat_or_404(request.user, assignment_id, INSTRUCTORS), **cleaned(request), now=request.received_at)


@operation(lists=GradebookLineSerializer, filters=Search)
def gradebook(request: ApiRequest, course_id: UUID) -> dict[str, Any]:
    """Staff: the course's published grades."""
    member = member_or_404(request.user, course_id, STAFF)
    columns = gradebook_columns(member.course)

    def shown(students: list[Enrolment]) -> list[dict[str, Any]]:
        return [
            vars(line)
            | {"grades": {one.assignment_id: grade for one, grade in zip(columns, line.grades, strict=True) if grade}}
            for line in gradebook_lines(columns, students)
        ]

    return page(request, students_in_sight(member).filter(named(search_words(request))), shown)
