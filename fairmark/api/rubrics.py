from typing import Any
from uuid import UUID

from django.http import Http404
from django.utils.translation import gettext as _
from rest_framework import serializers

from fairmark.api.bodies import Body, Id, Number, as_posted, faults_of
from fairmark.api.operations import ApiRequest, operation, sent
from fairmark.api.review_shapes import RubricSerializer
from fairmark.api.shapes import Shape
from fairmark.common.api import sentences
from fairmark.common.errors import Invalid
from fairmark.common.numbers import exact
from fairmark.courses.models import Criterion
from fairmark.courses.policy import ANYONE, INSTRUCTORS, Seat, seat_or_404
from fairmark.courses.rubrics import MAX_CRITERIA
from fairmark.courses.schedule import Phase
from fairmark.rubrics.design import Design, design_of
from fairmark.rubrics.forms import CriterionForm, RubricForm, form_sent
from fairmark.rubrics.levels import MAX_LEVELS, levels_as_text
from fairmark.rubrics.reweighting import Preview, preview_of
from fairmark.rubrics.services import rubric_change
from fairmark.submissions.selectors import work_is_final


class WholeRubricSerializer(RubricSerializer):
    model_answer = serializers.CharField(required=False, help_text="For students, once their work is final.")
    staff_notes = serializers.CharField(required=False, help_text="For staff.")
    seen = serializers.CharField(required=False, help_text="For staff, to send back with a change.")


class LevelBody(Body):
    points = Number()
    name = serializers.CharField()
    description = serializers.CharField(default="", allow_blank=True)


class CriterionBody(Body):
    form = CriterionForm
    id = Id(required=False, help_text="Of the criterion that this mends. Without it, it is a new one.")
    title = serializers.CharField()  # the editor would take one without it for a spare row
    levels = serializers.ListField(child=LevelBody(), max_length=MAX_LEVELS, required=False)


class RubricBody(Body):
    """The whole rubric. What was read can be changed and sent back."""

    form = RubricForm
    criteria = serializers.ListField(child=CriterionBody(), max_length=MAX_CRITERIA, help_text="Empty for one grade.")
    top = Number(required=False, help_text="Not read: the scale is a setting of the assignment.")
    seen = serializers.CharField(required=False, help_text="As read. If the rubric has changed since, 409.")


class MovedWorkSerializer(Shape):
    authors = serializers.CharField()
    before = serializers.FloatField()
    after = serializers.FloatField()


class ReweightingSerializer(Shape):
    changed_reviews = serializers.IntegerField()
    changed_rankings = serializers.IntegerField()
    moved = MovedWorkSerializer(many=True)


@operation(gives=WholeRubricSerializer)
def read(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """The rubric. Students get it once the assignment has opened."""
    return _shown(request, seat_or_404(request.user, assignment_id, ANYONE))


@operation(takes=RubricBody, gives=WholeRubricSerializer)
def replace(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Instructors: replace the rubric. Once reviewing has begun, only wording and weights can change."""
    seat, body = seat_or_404(request.user, assignment_id, INSTRUCTORS), sent(request)
    rubric_change(seat, _design(body), seen=body.get("seen") or design_of(seat.assignment.rubric).stamp)
    return _shown(request, seat_or_404(request.user, assignment_id, INSTRUCTORS))


@operation(takes=RubricBody, gives=ReweightingSerializer)
def preview(request: ApiRequest, assignment_id: UUID) -> Preview:
    """Instructors: what this rubric's weights would do to the reviews that are in."""
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    return preview_of(seat.assignment, _design(sent(request))) or Preview(0, 0, 0, [])


def _design(body: dict[str, Any]) -> Design:
    values, levels = {name: body.get(name) for name in RubricForm.base_fields}, []
    for index, criterion in enumerate(body["criteria"]):
        rows = [[exact(one["points"]), one["name"], one["description"]] for one in criterion.get("levels", [])]
        typed = criterion | {"levels": levels_as_text(Criterion(level_rows=rows))}
        values |= {f"c{index}-{name}": value for name, value in typed.items()}
        levels.append(sorted(rows))
    form = form_sent(as_posted(values))
    if not form.is_valid():
        faults = list(sentences({index: faults_of(row) for index, row in enumerate(form.rows)}))
        raise serializers.ValidationError({"criteria": faults} if faults else faults_of(form))
    design = form.design()
    if levels != [sorted(criterion.level_rows) for criterion in design.criteria]:
        raise Invalid(_("A level must fit on one line, with no colon, bar or lone dash in its name."), field="criteria")
    return design


def _shown(request: ApiRequest, seat: Seat) -> dict[str, Any]:
    design, now = design_of(seat.assignment.rubric), request.received_at
    shown = {"top": seat.assignment.top, "min_feedback": design.min_feedback, "criteria": design.criteria}
    if seat.member.is_staff:
        return shown | {"model_answer": design.model_answer, "staff_notes": design.staff_notes, "seen": design.stamp}
    if seat.phase(now) is Phase.UPCOMING:
        raise Http404
    return shown | {"model_answer": design.model_answer} if work_is_final(seat, now) else shown
