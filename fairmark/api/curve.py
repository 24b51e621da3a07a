from typing import Any
from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from fairmark.api.bodies import Body, as_posted, valid
from fairmark.api.operations import ApiRequest, cleaned, operation, sent
from fairmark.api.shapes import Shape
from fairmark.common.errors import Invalid
from fairmark.courses.policy import INSTRUCTORS, STAFF, Seat, seat_or_404
from fairmark.courses.selectors import seat_and_student_or_404
from fairmark.grading import curving
from fairmark.grading.draft import draft_or_refused
from fairmark.grading.forms import AnchorForm, FinalScaleForm, LettersForm, StudentAnchorForm
from fairmark.grading.letters import thresholds_written
from fairmark.grading.runs import shift_to_staff_set


class AnchorSerializer(Shape):
    id = serializers.IntegerField()
    crowd_grade = serializers.FloatField()
    final_grade = serializers.FloatField()


class CurveSerializer(Shape):
    top = serializers.FloatField(help_text="Of the final grades.")
    anchors = AnchorSerializer(many=True)
    letters = serializers.CharField()
    shifts_to_staff = serializers.BooleanField()


class CurveBody(Body):
    form = FinalScaleForm
    letters = serializers.CharField(allow_blank=True, help_text=LettersForm.base_fields["written"].help_text)
    shifts_to_staff = serializers.BooleanField(help_text="Moves peer grades to the staff's level, in a new run.")


@operation(gives=CurveSerializer)
def read(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Staff: how crowd-grades become final grades."""
    return _shown(seat_or_404(request.user, assignment_id, STAFF))


@operation(takes=CurveBody, gives=CurveSerializer)
def edit(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Instructors: change the final scale, the letters or the shift. Anchors and overrides follow a new scale."""
    seat, body = seat_or_404(request.user, assignment_id, INSTRUCTORS), sent(request)
    with transaction.atomic():
        if "top" in body:
            curving.final_scale_set(seat, **valid(FinalScaleForm(as_posted(body))))
        if "letters" in body:
            form = LettersForm(as_posted({"written": body["letters"]}))
            if not form.is_valid():
                raise Invalid(str(form.errors["written"][0]), field="letters")
            curving.letters_set(seat, **form.cleaned_data)
        if body.get("shifts_to_staff") not in (None, seat.assignment.shifts_to_staff):
            shift_to_staff_set(seat, shifts=body["shifts_to_staff"], now=request.received_at)
    seat.assignment.refresh_from_db()
    return _shown(seat)


@operation(takes=AnchorForm, gives=CurveSerializer)
def add_anchor(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Instructors: make the curve pass through a point."""
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    curving.anchor_set(seat, **cleaned(request))
    return _shown(seat)


@operation()
def remove_anchor(request: ApiRequest, assignment_id: UUID, anchor_id: int) -> None:
    """Instructors: remove an anchor."""
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    curving.anchor_remove(seat, get_object_or_404(seat.assignment.anchors, pk=anchor_id))


@operation(takes=StudentAnchorForm, gives=CurveSerializer)
def anchor_student(request: ApiRequest, assignment_id: UUID, student_id: int) -> dict[str, Any]:
    """Instructors: give a student a final grade that the curve follows. Null takes their anchor away."""
    seat, student = seat_and_student_or_404(request.user, assignment_id, student_id)
    result = get_object_or_404(draft_or_refused(seat.assignment).run.results, student=student)
    curving.student_anchor_set(seat, result, **cleaned(request))
    return _shown(seat)


def _shown(seat: Seat) -> dict[str, Any]:
    assignment = seat.assignment
    return {
        "top": curving.final_top(assignment),
        "anchors": assignment.anchors.all(),
        "letters": thresholds_written(curving.thresholds_of(assignment)),
        "shifts_to_staff": assignment.shifts_to_staff,
    }
