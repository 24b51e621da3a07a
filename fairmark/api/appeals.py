from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from fairmark.api.bodies import Body
from fairmark.api.operations import ApiRequest, chosen, cleaned, operation, sent
from fairmark.api.paging import page
from fairmark.api.shapes import MemberSerializer, Shape, number
from fairmark.appeals.forms import AnswerForm, AppealForm
from fairmark.appeals.models import Appeal
from fairmark.appeals.policy import grade_or_404
from fairmark.appeals.selectors import appeals_in_sight, open_appeals
from fairmark.appeals.services import appeal_answer, appeal_create
from fairmark.courses.policy import STAFF, STUDENTS, seat_or_404


class AppealAnswerSerializer(Shape):
    answer = serializers.CharField()
    new_grade = number(help_text="For the work. Null if its grade stands.")
    answered_at = serializers.DateTimeField(allow_null=True)


class AppealSerializer(AppealAnswerSerializer):
    reason = serializers.CharField()
    created_at = serializers.DateTimeField()
    superseded_answers = AppealAnswerSerializer(many=True, help_text="Those that staff amended, oldest first.")


class AnswerBody(Body):
    form = AnswerForm
    answer_number = serializers.IntegerField(
        default=1, min_value=1, help_text="2 amends the first answer, 3 the second, and so on."
    )


class StaffAppealSerializer(AppealSerializer):
    id = serializers.IntegerField()
    student = MemberSerializer()
    submission = serializers.CharField(source="submission_id", allow_null=True)
    appealed_grade = number("against.consensus", "The work's.")
    answered_by = serializers.CharField()


class AppealFilters(Shape):
    needs_staff = serializers.BooleanField(default=False, help_text="Only those that wait for an answer.")


@operation(lists=StaffAppealSerializer, filters=AppealFilters)
def listing(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Staff: the appeals. Students find their own in their results."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    appeals = open_appeals(seat) if chosen(request)["needs_staff"] else appeals_in_sight(seat)
    return page(request, appeals.select_related("against").prefetch_related("superseded_answers"))


@operation(takes=AppealForm)
def create(request: ApiRequest, assignment_id: UUID) -> None:
    """Students: ask staff to look at your published grade again."""
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    grade_or_404(seat)
    appeal_create(seat, **cleaned(request), now=request.received_at)


@operation(takes=AnswerBody, gives=StaffAppealSerializer)
def answer(request: ApiRequest, assignment_id: UUID, appeal_id: int) -> Appeal:
    """Staff: answer an appeal, or amend its answer. A new grade takes effect at once."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    appeal = get_object_or_404(appeals_in_sight(seat), pk=appeal_id)
    answer_number = sent(request)["answer_number"]
    appeal_answer(seat, appeal, **cleaned(request), answer_number=answer_number, now=request.received_at)
    return appeal
