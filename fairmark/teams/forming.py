"""Students form their own teams: one invites, and the other accepts."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from fairmark.accounts.models import normal_login
from fairmark.common.errors import Invalid, Refused
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import Seat
from fairmark.courses.services.assignment import assignment_lock
from fairmark.teams.lineups import Lineup, lineup_of
from fairmark.teams.models import TeamInvitation
from fairmark.teams.moving import everyone_affected_lock, plan_carry_out
from fairmark.teams.planning import Group, Plan, plan_of, unnamed_plan, with_names

MOST_INVITATIONS = 30  # from one team at a time


@dataclass(frozen=True)
class Offer:
    """What accepting an invitation would do."""

    theirs: Lineup
    plan: Plan
    obstacle: str | None


def obstacle_to_forming(seat: Seat, now: datetime) -> str | None:
    """By the class's deadline: an extension gives more time for the work, not for choosing whose work it is."""
    assignment = seat.assignment
    if assignment.team_size == 1 or not assignment.students_form_teams:
        return _("Your instructor makes the teams for this assignment.")
    # A request that began in time can end after reviewing has started.
    if now >= assignment.submissions_close_at or assignment.reviews.exists():
        return _("Submissions have closed, so only your instructor can change teams now.")
    return None


def obstacle_to_leaving(seat: Seat, own: Lineup) -> str | None:
    """Nobody may join a team for a look at its work, or for its extension, and then take that elsewhere."""
    if len(own.members) > 1 and own.work:
        return _("Your team has handed in, so only your instructor can move you out of it.")
    extended = seat.assignment.extensions.filter(student=seat.member).exclude(submissions_close_at=None)
    if len(own.members) > 1 and extended.exists():
        return _("Your team has an extension, so only your instructor can move you out of it.")
    return None


def invitations_to(seat: Seat) -> QuerySet[TeamInvitation]:
    waiting = seat.assignment.team_invitations.filter(address__in=_addresses(seat.member), is_declined=False)
    return waiting.filter(sender__dropped_at=None).select_related("sender")


def invitations_from(seat: Seat, own: Lineup) -> QuerySet[TeamInvitation]:
    return seat.assignment.team_invitations.filter(sender__in=own.members).select_related("sender")


def offer_of(seat: Seat, invitation: TeamInvitation, now: datetime) -> Offer:
    own, theirs = lineup_of(seat.assignment, seat.member), lineup_of(seat.assignment, invitation.sender)
    plan = unnamed_plan(seat.assignment, [Group([*(one.pk for one in theirs.members), seat.member.pk], team=theirs.pk)])
    full = _("That team is full.") if len(theirs.members) >= seat.assignment.team_size else None
    return Offer(theirs, plan, obstacle_to_forming(seat, now) or full or obstacle_to_leaving(seat, own))


@transaction.atomic
def invitation_send(seat: Seat, *, address: str, now: datetime) -> None:
    """Does and says the same whether or not a classmate has the address."""
    assignment_lock(seat.assignment)
    _refuse(obstacle_to_forming(seat, now))
    own, address = lineup_of(seat.assignment, seat.member), normal_login(address)
    if any(address in _addresses(member) for member in own.members):
        raise Invalid(_("That is your own address or a team-mate's."), field="address")
    if len(own.members) >= seat.assignment.team_size:
        raise Refused(_("Your team is full."))
    sent = invitations_from(seat, own)
    if sent.filter(address=address).exists():
        return
    if sent.count() >= MOST_INVITATIONS:
        message = _("A team can have %(limit)s invitations waiting. Cancel one first.")
        raise Refused(message % {"limit": MOST_INVITATIONS})
    seat.assignment.team_invitations.create(sender=seat.member, address=address)


@transaction.atomic
def invitation_accept(seat: Seat, invitation: TeamInvitation, *, seen_key: str, now: datetime) -> None:
    assignment_lock(seat.assignment)
    everyone_affected_lock(seat.assignment, [Group([seat.member.pk, invitation.sender_id])])
    if invitation.sender in lineup_of(seat.assignment, seat.member).members:
        return
    if not invitations_to(seat).filter(pk=invitation.pk).exists():
        raise Refused(_("That invitation is no longer open."))
    offer = offer_of(seat, invitation, now)
    _refuse(offer.obstacle)
    if offer.plan.key != seen_key:
        raise Refused(_("The team or its work changed after you opened this page. Look again before you join."))
    plan_carry_out(seat, with_names(seat.assignment, offer.plan), moved=[seat.member.pk])
    invitations_from(seat, offer.theirs).filter(address__in=_addresses(seat.member)).delete()


def invitation_decline(invitation: TeamInvitation) -> None:
    """To its sender it looks unanswered, as one to an address that nobody has would."""
    TeamInvitation.objects.filter(pk=invitation.pk).update(is_declined=True)


def invitation_cancel(seat: Seat, invitation_id: int) -> None:
    """Any member can take back what a team-mate sent."""
    sent = invitations_from(seat, lineup_of(seat.assignment, seat.member))
    if invitation := sent.filter(pk=invitation_id).first():
        invitation.delete()


@transaction.atomic
def team_leave(seat: Seat, *, team_id: int, now: datetime) -> None:
    """The team is named, so that an older tab cannot leave another."""
    assignment_lock(seat.assignment)
    alone = [Group([seat.member.pk])]
    everyone_affected_lock(seat.assignment, alone)
    own = lineup_of(seat.assignment, seat.member)
    if own.pk == team_id and len(own.members) > 1:
        _refuse(obstacle_to_forming(seat, now) or obstacle_to_leaving(seat, own))
        plan_carry_out(seat, plan_of(seat.assignment, alone), moved=[seat.member.pk])


def _addresses(student: Enrolment) -> set[str]:
    return {normal_login(address) for address in (student.login, student.email) if address}


def _refuse(obstacle: str | None) -> None:
    if obstacle:
        raise Refused(obstacle)
