"""Changing who is in which team."""

from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid, Refused
from fairmark.courses.audit import audit
from fairmark.courses.models import Assignment, Enrolment, Team, TeamMember
from fairmark.courses.policy import Seat
from fairmark.courses.services.assignment import assignment_lock
from fairmark.courses.services.teams import members_lock
from fairmark.reviews.dues import dues_note
from fairmark.reviews.models import Review
from fairmark.reviews.withdrawing import reviews_withdraw
from fairmark.submissions.copies import request_name_search
from fairmark.submissions.pool import pool_settle
from fairmark.teams.bars import barred_from
from fairmark.teams.late_window import find_ids_with_answer_access
from fairmark.teams.names import teams_by_name
from fairmark.teams.planning import Group, Outcome, Plan, plan_of, teams_touched
from fairmark.workflows.extensions import extensions_share

Former = Team.former_students.through
MOST_TEAMS_IN_HISTORY = 20


def obstacle_to_moving(assignment: Assignment) -> str | None:
    if assignment.team_size == 1:
        return _("Students work alone on this assignment. To have teams, raise the team size in its settings.")
    if assignment.published_at:
        return _("The grades are published, so teams can no longer change. You can still override a student's grade.")
    return None


@transaction.atomic
def students_move(seat: Seat, groups: Sequence[Group], *, previewed_key: str) -> None:
    assignment_lock(seat.assignment)
    if obstacle := obstacle_to_moving(seat.assignment):
        raise Refused(obstacle)
    everyone_affected_lock(seat.assignment, groups)
    plan = plan_of(seat.assignment, groups)
    if not plan.outcomes:
        return
    if plan.key != previewed_key:
        raise Refused(_("Teams or their work changed after this preview was made. Look it over again."))
    plan_carry_out(seat, plan, moved=[pk for group in groups for pk in group.students])


def everyone_affected_lock(assignment: Assignment, groups: Sequence[Group]) -> None:
    """Handing in and asking for a review take the same locks, so each comes wholly before a move or wholly after."""
    mates = TeamMember.objects.filter(team__in=teams_touched(assignment, groups)).values_list("student", flat=True)
    students = {*mates, *(pk for group in groups for pk in group.students)}
    members_lock(Enrolment.objects.filter(pk__in=students.union(*barred_from(students).values())))


def plan_carry_out(seat: Seat, plan: Plan, *, moved: Sequence[int]) -> None:
    """The caller has locked the assignment and everyone affected, and made the plan since."""
    assignment, now = seat.assignment, timezone.now()
    dues_note([assignment])
    ids_with_answer_access = find_ids_with_answer_access(assignment, plan, now)
    teams = [Team(pk=one.home.pk if one.home else None, assignment=assignment, name=one.name) for one in plan.outcomes]
    Team.objects.bulk_update([team for team in teams if team.pk], ["name"], batch_size=500)
    Team.objects.bulk_create([team for team in teams if not team.pk])
    moves = {pk: team for team, outcome in zip(teams, plan.outcomes, strict=True) for pk in outcome.newcomers}
    left = {pk: plan.before[pk] for pk in moves if pk in plan.before}

    # Made anew and not updated: higher ids are how a run can tell that it is out of date.
    assignment.team_members.filter(student__in=moves).delete()
    TeamMember.objects.bulk_create(
        TeamMember(team=team, assignment=assignment, student_id=pk) for pk, team in moves.items()
    )
    assignment.team_members.filter(student__in=ids_with_answer_access).update(answers_seen_at=now)
    Former.objects.bulk_create(Former(team_id=was.pk, enrolment_id=pk) for pk, was in left.items() if was.work)
    Former.objects.filter(team__in=teams, team__members__student=F("enrolment")).delete()
    emptied = assignment.teams.filter(pk__in=[lineup.pk for lineup in plan.emptied if lineup.pk])
    emptied.update(name="")
    emptied.filter(submission=None, members=None).delete()
    # An invitation is into its sender's team, so it ends when they go to another.
    assignment.team_invitations.filter(sender__in=moved).delete()

    reviews_withdraw(Review.objects.filter(pk__in=plan.withdrawn))
    pool_settle(
        assignment.submissions.filter(team__in=[*(team.pk for team in teams), *(was.pk for was in left.values())])
    )
    request_name_search([one.home.work for one in plan.outcomes if one.newcomers and one.home and one.home.work])
    extended = set(assignment.extensions.filter(student__in={*moves, *plan.before}).values_list("student", flat=True))
    for team, outcome in zip(teams, plan.outcomes, strict=True):
        if outcome.ids & extended:
            extensions_share(team)
    audit(seat, _in_words(plan))


@transaction.atomic
def team_rename(seat: Seat, team: Team, *, name: str) -> None:
    assignment_lock(seat.assignment)
    if teams_by_name(seat.assignment).get(name.casefold(), team.pk) != team.pk:
        raise Invalid(_("Another team has that name."), field="name")
    if seat.assignment.teams.filter(pk=team.pk).exclude(name=name).update(name=name):
        audit(seat, _("Renamed the team “%(old)s” to “%(new)s”.") % {"old": team.name, "new": name})


def _in_words(plan: Plan) -> str:
    sentences = [_("Changed teams."), *map(_outcome_in_words, plan.outcomes[:MOST_TEAMS_IN_HISTORY])]
    if more := len(plan.outcomes[MOST_TEAMS_IN_HISTORY:]):
        sentences.append(_("And %(count)s more.") % {"count": more})
    sentences += [_("Set aside the work of %(names)s.") % {"names": _names(one.members)} for one in plan.set_aside]
    if plan.withdrawn:
        sentences.append(_("Reviews withdrawn: %(count)s.") % {"count": len(plan.withdrawn)})
    return " ".join(sentences)


def _outcome_in_words(outcome: Outcome) -> str:
    sentence = _("%(team)s is now %(names)s.") if outcome.name else _("%(names)s works alone.")
    return sentence % {"team": outcome.name, "names": _names(outcome.members)}


def _names(students: Iterable[Enrolment]) -> str:
    return ", ".join(map(str, students))
