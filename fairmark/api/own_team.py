"""A student's own team. Nothing here names a classmate who has not invited them or joined them."""

from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers

from fairmark.api.bodies import Body, Confirmation, Id
from fairmark.api.operations import ApiRequest, cleaned, operation, sent
from fairmark.api.shapes import Shape, texts
from fairmark.common.errors import Refused
from fairmark.courses.policy import STUDENTS, Seat, seat_or_404
from fairmark.teams import forming
from fairmark.teams.forms import InvitationForm
from fairmark.teams.models import TeamInvitation
from fairmark.teams.standing import OwnTeam, own_team


class InvitationSerializer(Shape):
    id = serializers.IntegerField()
    sender = serializers.CharField()
    address = serializers.CharField()


class OwnTeamSerializer(Shape):
    id = serializers.IntegerField(source="lineup.pk", allow_null=True)
    name = serializers.CharField(source="lineup.name")
    members = texts(source="lineup.members")
    is_forming = serializers.BooleanField()
    received = InvitationSerializer(many=True)
    sent = InvitationSerializer(many=True)
    obstacle_to_leaving = serializers.CharField(allow_null=True)


class OfferSerializer(Shape):
    key = serializers.CharField(help_text="Send it to accept.")
    obstacle = serializers.CharField(allow_null=True)
    members = texts()
    they_have_handed_in = serializers.BooleanField(help_text="Their work would count for you.")
    sets_your_work_aside = serializers.BooleanField()


class Leaving(Body):
    team = Id(help_text="Its id, so that a retry cannot leave another.")


@operation(gives=OwnTeamSerializer)
def read(request: ApiRequest, assignment_id: UUID) -> OwnTeam:
    """Students: your team and its invitations."""
    if own := own_team(seat_or_404(request.user, assignment_id, STUDENTS), request.received_at):
        return own
    raise Refused(_("Students work alone on this assignment."))


@operation(takes=InvitationForm)
def invite(request: ApiRequest, assignment_id: UUID) -> None:
    """Students: invite a classmate. The answer is the same whether or not one has the address."""
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    forming.invitation_send(seat, **cleaned(request), now=request.received_at)


@operation(gives=OfferSerializer)
def offer(request: ApiRequest, assignment_id: UUID, invitation_id: int) -> dict[str, Any]:
    """Students: what accepting an invitation would do."""
    found = forming.offer_of(*_received(request, assignment_id, invitation_id), request.received_at)
    is_open = not found.obstacle
    return {
        "key": found.plan.key,
        "obstacle": found.obstacle,
        "members": found.theirs.members if is_open else [],
        "they_have_handed_in": is_open and bool(found.theirs.work),
        "sets_your_work_aside": is_open and bool(found.plan.set_aside),
    }


@operation(takes=Confirmation)
def accept(request: ApiRequest, assignment_id: UUID, invitation_id: int) -> None:
    """Students: join the team."""
    seat, invitation = _received(request, assignment_id, invitation_id)
    forming.invitation_accept(seat, invitation, seen_key=sent(request)["key"], now=request.received_at)


@operation()
def dismiss(request: ApiRequest, assignment_id: UUID, invitation_id: int) -> None:
    """Students: decline an invitation to you, or take back one from your team."""
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    if received := forming.invitations_to(seat).filter(pk=invitation_id).first():
        forming.invitation_decline(received)
    else:
        forming.invitation_cancel(seat, invitation_id)


@operation(takes=Leaving)
def leave(request: ApiRequest, assignment_id: UUID) -> None:
    """Students: leave your team."""
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    forming.team_leave(seat, team_id=sent(request)["team"], now=request.received_at)


def _received(request: ApiRequest, assignment_id: UUID, invitation_id: int) -> tuple[Seat, TeamInvitation]:
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    return seat, get_object_or_404(forming.invitations_to(seat), pk=invitation_id)
