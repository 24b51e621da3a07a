"""How far each student has got, and their extensions."""

from typing import Any
from uuid import UUID

from rest_framework import serializers

from fairmark.api.bodies import as_posted, valid
from fairmark.api.operations import ApiRequest, chosen, operation, sent
from fairmark.api.paging import Search, page
from fairmark.api.shapes import CautionsSerializer, Deadline, MemberSerializer, Shape
from fairmark.common.http import search_words
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import INSTRUCTORS, STAFF, seat_or_404
from fairmark.courses.selectors import named, seat_and_student_or_404
from fairmark.portal.forms import ExtensionForm
from fairmark.portal.overview import Overview
from fairmark.reviews.duty import duties
from fairmark.reviews.selectors import students_with_work
from fairmark.workflows import extensions


class OverviewSerializer(Shape):
    students = serializers.IntegerField()
    submitted = serializers.IntegerField()
    finished_reviewing = serializers.IntegerField()
    reviews = serializers.IntegerField()
    coverage = serializers.DictField(child=serializers.IntegerField(), help_text="Submissions by number of reviews.")
    waiting_for_staff = serializers.IntegerField()
    declines_to_check = serializers.IntegerField()
    appeals_and_reports = serializers.IntegerField()


class ProgressSerializer(Shape):
    student = MemberSerializer()
    submission = serializers.CharField(source="student.submission_id", allow_null=True)
    is_late = serializers.BooleanField(source="student.is_late")
    reviews_done = serializers.IntegerField(source="duty.done")
    reviews_due = serializers.IntegerField(source="duty.due")


class ProgressFilters(Search):
    has_work = serializers.BooleanField(required=False)


class ExtensionSerializer(Shape):
    student = MemberSerializer()
    submissions_close_at = Deadline(allow_null=True)
    reviews_close_at = Deadline()
    granted_at = serializers.DateTimeField()


@operation(gives=OverviewSerializer)
def overview(request: ApiRequest, assignment_id: UUID) -> Overview:
    """Staff: the assignment in figures."""
    return Overview(seat_or_404(request.user, assignment_id, STAFF), request.received_at)


@operation(lists=ProgressSerializer, filters=ProgressFilters)
def listing(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Staff: each student's work and reviewing so far."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    students = students_with_work(seat).filter(named(search_words(request)))
    if (has_work := chosen(request).get("has_work")) is not None:
        students = students.filter(submission_id__isnull=not has_work)

    def shown(found: list[Enrolment]) -> list[dict[str, Any]]:
        duty = duties(seat.assignment, [student.pk for student in found])
        return [{"student": student, "duty": duty[student.pk]} for student in found]

    return page(request, students, shown)


@operation(lists=ExtensionSerializer)
def extended(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Instructors: the extensions."""
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    return page(request, seat.assignment.extensions.filter(student__dropped_at=None).select_related("student"))


@operation(takes=ExtensionForm, gives=CautionsSerializer)
def extend(request: ApiRequest, assignment_id: UUID, student_id: int) -> dict[str, Any]:
    """Instructors: give a student later deadlines. One for the work is their whole team's."""
    seat, student = seat_and_student_or_404(request.user, assignment_id, student_id)
    form = ExtensionForm(as_posted(sent(request)), None)
    valid(form)
    return {"cautions": extensions.extension_grant(seat, student, **form.deadlines(), now=request.received_at)}


@operation()
def unextend(request: ApiRequest, assignment_id: UUID, student_id: int) -> None:
    """Instructors: take an extension back."""
    extensions.extension_remove(*seat_and_student_or_404(request.user, assignment_id, student_id))


@operation()
def waive(request: ApiRequest, assignment_id: UUID, student_id: int) -> None:
    """Instructors: waive the penalty for late work (PUT), or restore it (DELETE)."""
    extensions.penalty_waive(
        *seat_and_student_or_404(request.user, assignment_id, student_id), waived=request.method == "PUT"
    )
