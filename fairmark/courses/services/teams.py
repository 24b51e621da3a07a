from datetime import datetime

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from fairmark.common.errors import Refused
from fairmark.common.query_cache import cached_lookup
from fairmark.courses.models import Enrolment, Team, TeamMember
from fairmark.courses.policy import Seat

NO_LONGER_ENROLLED = _("You are no longer in this course.")


def member_lock(member: Enrolment) -> bool:
    """Make one person's simultaneous requests wait for each other. Return whether they are still in the course."""
    return _dropped_at_locked(member) == [(None,)]


def members_lock(members: QuerySet[Enrolment]) -> None:
    """The lock of `member_lock` on several people, always in one order so that two callers cannot deadlock."""
    list(members.select_for_update(no_key=True, of=["self"]).order_by("pk").values_list("pk"))


def team_for(seat: Seat) -> Team:
    """The student's team, locked. One who has none becomes a team of one."""
    if not member_lock(seat.member):
        raise Refused(str(NO_LONGER_ENROLLED))
    locked_teams = Team.objects.select_for_update(no_key=True, of=["self"])
    team = locked_teams.filter(members__assignment=seat.assignment, members__student=seat.member).first()
    if team is None:
        team = Team.objects.create(assignment=seat.assignment)
        TeamMember.objects.create(team=team, assignment=seat.assignment, student=seat.member)
    return team


@cached_lookup
def _dropped_at_locked(member: Enrolment) -> QuerySet[Enrolment, tuple[datetime | None]]:
    return Enrolment.objects.select_for_update(no_key=True).filter(pk=member.pk).values_list("dropped_at")
