"""What a student sees of their team."""

from dataclasses import dataclass
from datetime import datetime

from fairmark.courses.policy import Seat
from fairmark.teams.forming import invitations_from, invitations_to, obstacle_to_forming, obstacle_to_leaving
from fairmark.teams.lineups import Lineup, lineup_of
from fairmark.teams.models import TeamInvitation


@dataclass(frozen=True)
class OwnTeam:
    lineup: Lineup
    is_forming: bool
    has_room: bool
    received: list[TeamInvitation]
    sent: list[TeamInvitation]
    obstacle_to_leaving: str | None


def own_team(seat: Seat, now: datetime) -> OwnTeam | None:
    """None, and no query, where students work alone."""
    if seat.assignment.team_size == 1:
        return None
    own = lineup_of(seat.assignment, seat.member)
    has_room = len(own.members) < seat.assignment.team_size
    if obstacle := obstacle_to_forming(seat, now):
        return OwnTeam(own, False, has_room, [], [], obstacle)
    received = invitations_to(seat).exclude(sender__in=own.members)
    sent = invitations_from(seat, own)
    return OwnTeam(own, True, has_room, list(received), list(sent), obstacle_to_leaving(seat, own))
