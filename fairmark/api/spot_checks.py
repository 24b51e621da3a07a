from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.response import Response

from fairmark.api.bodies import Body, as_posted, valid
from fairmark.api.operations import ApiRequest, operation, sent
from fairmark.api.own_work import VersionSerializer
from fairmark.api.review_shapes import create_queue_reason_field
from fairmark.api.shapes import Shape
from fairmark.checks import planning, queue
from fairmark.checks.policy import own_check_or_404
from fairmark.common.errors import Refused
from fairmark.courses.policy import STAFF, seat_or_404
from fairmark.jobs.models import Job
from fairmark.reviews.selectors import get_queue_reasons
from fairmark.reviews.staff_forms import StaffGradeForm
from fairmark.reviews.staff_services import require_gradable


class BudgetSerializer(Shape):
    size = serializers.IntegerField()
    graded = serializers.IntegerField()
    held = serializers.IntegerField()


class CheckSerializer(Shape):
    """Without the reviews: a grade that is given after seeing them says little about how good they are."""

    id = serializers.IntegerField()
    submission = serializers.CharField(source="submission_id")
    work = VersionSerializer(source="submission.current")
    queue_reason = create_queue_reason_field()


class NextCheck(Body):
    beyond_budget = serializers.BooleanField(default=False)


@operation(gives=BudgetSerializer)
def budget(request: ApiRequest, assignment_id: UUID) -> queue.Budget:
    """Staff: how many spot checks are wanted, done and held."""
    return queue.budget_of(seat_or_404(request.user, assignment_id, STAFF).assignment, request.received_at)


@operation(takes=NextCheck, gives=CheckSerializer, other_answers=((202, None), (204, None)))
def take_next(request: ApiRequest, assignment_id: UUID) -> Any:
    """Staff: the check that you hold, or the next. 202 while the order is worked out: ask again. 204 when done."""
    seat, now = seat_or_404(request.user, assignment_id, STAFF), request.received_at
    body, plan = sent(request), planning.plan_of(seat.assignment)
    require_gradable(seat, now)
    if plan and planning.is_usable(plan, now):
        if check := queue.check_claim(seat, plan.order, **body, now=now):
            vars(check)["queue_reason"] = get_queue_reasons(seat, now).get(check.submission_id)
        return check
    if not (plan and plan.job.is_pending):
        planning.plan_renew(seat.assignment)
    if plan and plan.job.state == Job.State.FAILED:
        fault = _("The order of checks could not be worked out, and is being tried again. %(error)s")
        raise Refused(fault % {"error": plan.job.error})
    return Response(status=202, headers={"Retry-After": "1"})


@operation(takes=StaffGradeForm)
def grade(request: ApiRequest, assignment_id: UUID, check_id: int) -> None:
    """Staff: finish your check."""
    seat, check = own_check_or_404(request.user, assignment_id, check_id)
    given = valid(StaffGradeForm(as_posted(sent(request)), given=None, work=check.submission))
    queue.check_grade(seat, check, **given, now=request.received_at)


@operation()
def skip(request: ApiRequest, assignment_id: UUID, check_id: int) -> None:
    """Staff: leave your check to a colleague, or for last."""
    queue.check_skip(own_check_or_404(request.user, assignment_id, check_id)[1])
