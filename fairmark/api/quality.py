"""How good the grades are, and who would move under other settings."""

from typing import Any
from uuid import UUID

from django.http import Http404
from django.utils.translation import gettext as _
from rest_framework import serializers

from fairmark.api.bodies import Body, Id, Number, as_posted, valid
from fairmark.api.operations import ApiRequest, operation, sent
from fairmark.api.paging import page
from fairmark.api.shapes import JobSerializer, MemberSerializer, Row, Shape, one_of, typed
from fairmark.common.errors import Refused
from fairmark.courses.policy import INSTRUCTORS, STAFF, Seat, seat_or_404
from fairmark.grading.draft import draft_of
from fairmark.insights import findings, reports
from fairmark.insights.forms import GradingSettingsForm, TrialAnchorForm, current_settings
from fairmark.insights.models import Flag, Move, Report, ReviewerRecord, Trial
from fairmark.insights.trials import own_trial, trial_apply, trial_request


class QualitySerializer(Shape):
    run = serializers.UUIDField()
    finished_at = serializers.DateTimeField()
    is_stale = serializers.BooleanField()
    staff_grades = serializers.IntegerField()
    methods = typed(list[findings.MethodRow], help_text="Empty until there are enough staff grades.")
    distribution = typed(findings.Distribution, allow_null=True)
    coverage = typed(findings.Coverage, allow_null=True)
    order_effect = typed(findings.OrderEffect, allow_null=True)


class ReviewerSerializer(Row):
    student = MemberSerializer()

    class Meta:
        model = ReviewerRecord
        fields = ["student", "bias", "scatter", "done", "due", "written", "helpful", "rated", "rating"]


class FlagSerializer(Row):
    kind = one_of(Flag.Kind)
    evidence = typed(list[findings.Evidence])

    class Meta:
        model = Flag
        fields = ["kind", "subject", "summary", "quote", "evidence", "more_evidence"]


class TrialBody(Body):
    """What is left out stays as it is. The two grades are an anchor to add."""

    form = GradingSettingsForm
    optional = tuple(GradingSettingsForm.base_fields)
    crowd_grade = Number(required=False)
    final_grade = Number(required=False)


class TrialSerializer(JobSerializer):
    id = serializers.IntegerField()


class TrialChoice(Body):
    trial = Id()


class MoveSerializer(Row):
    student = MemberSerializer()

    class Meta:
        model = Move
        fields = ["student", "before", "after", "place_before", "place_after"]


@operation(gives=QualitySerializer)
def report(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Staff: the latest report on the grades, with each method's error against staff grades."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    found = _report(seat)
    return {
        **found.findings,
        "run": found.run_id,
        "finished_at": found.finished_at,
        "is_stale": reports.report_is_stale(found),
        "methods": (found.findings["accuracy"] or {}).get("methods", []),
    }


@operation(gives=JobSerializer, status=202)
def renew(request: ApiRequest, assignment_id: UUID) -> Report:
    """Staff: queue a new report, unless one is under way."""
    return reports.report_request(seat_or_404(request.user, assignment_id, STAFF).assignment)


@operation(lists=ReviewerSerializer)
def reviewers(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Staff: each student's record as a reviewer."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    return page(request, reports.records_in_sight(_report(seat), seat.member))


@operation(lists=FlagSerializer)
def flags(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Staff who see the whole class: what is worth a look."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    reports.require_sight_of_flags(seat.member)
    return page(request, _report(seat).flags.all())


@operation(takes=TrialBody, gives=TrialSerializer, status=202)
def try_out(request: ApiRequest, assignment_id: UUID) -> Trial:
    """Instructors: queue a preview of other settings, in place of your last."""
    seat, body = seat_or_404(request.user, assignment_id, INSTRUCTORS), sent(request)
    data = as_posted(current_settings(seat.assignment, draft_of(seat.assignment)) | body)
    settings, anchor = valid(GradingSettingsForm(data)), valid(TrialAnchorForm(data))
    return trial_request(seat, settings, **anchor, now=request.received_at)


@operation(gives=TrialSerializer)
def trial(request: ApiRequest, assignment_id: UUID) -> Trial:
    """Instructors: how far your preview has got."""
    return _trial(request, assignment_id)


@operation(lists=MoveSerializer)
def moves(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Instructors: whose final grade it would change."""
    found = _trial(request, assignment_id)
    if found.finished_at is None:
        raise Refused(_("The preview has not been computed yet."))
    return page(request, found.moves.select_related("student"))


@operation(takes=TrialChoice)
def apply(request: ApiRequest, assignment_id: UUID) -> None:
    """Instructors: make the changes that were previewed."""
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    trial_apply(seat, trial_id=sent(request)["trial"], now=request.received_at)


def _report(seat: Seat) -> Report:
    if found := reports.latest_report(seat.assignment):
        return found
    raise Refused(_("There is no report on these grades yet."))


def _trial(request: ApiRequest, assignment_id: UUID) -> Trial:
    if found := own_trial(seat_or_404(request.user, assignment_id, INSTRUCTORS)):
        return found
    raise Http404
