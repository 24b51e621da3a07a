"""What moving students would do to teams, work and reviews. The preview and the move both read this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from django.core.signing import BadSignature, Signer
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid, Refused
from fairmark.courses.models import Assignment, Enrolment, Team
from fairmark.reviews.models import Review
from fairmark.teams.bars import IN_PLAY, barred_from
from fairmark.teams.lineups import Lineup, lineups_of
from fairmark.teams.names import free_names, teams_by_name


class Group(NamedTuple):
    """Students to put together: in the team of this id or name, whose other members stay, or else by themselves."""

    students: Sequence[int]
    name: str = ""
    team: int | None = None


@dataclass(frozen=True)
class Outcome:
    """A team as it would be."""

    name: str
    members: list[Enrolment]
    home: Lineup | None  # the team whose row and work it would have; None for a new one
    barred: set[int]  # students who may not review one of its members

    @cached_property
    def ids(self) -> set[int]:
        return {member.pk for member in self.members}

    @cached_property
    def newcomers(self) -> set[int]:
        return self.ids - self.home.ids if self.home else self.ids

    @property
    def needs_a_name(self) -> bool:
        return not self.name and len(self.members) > 1

    @property
    def has_barred_pair(self) -> bool:
        return bool(self.ids & self.barred)


@dataclass(frozen=True)
class Plan:
    outcomes: list[Outcome]  # only those that differ from now
    before: Mapping[int, Lineup]  # by student
    emptied: list[Lineup]
    leaving_work: list[Enrolment]  # their work stays with team-mates
    withdrawn: list[UUID]  # reviews

    @property
    def set_aside(self) -> list[Lineup]:
        return [lineup for lineup in self.emptied if lineup.work and lineup.members]

    @property
    def key(self) -> str:
        """Equal keys mean the same people together with the same work, so a move does what was shown."""
        teams = [(sorted(one.ids), one.home.pk if one.home and one.home.work else None) for one in self.outcomes]
        lost = [[lineup.pk for lineup in self.set_aside], [student.pk for student in self.leaving_work]]
        return salted_hmac("team plan", repr([teams, lost]), algorithm="sha1").hexdigest()


def groups_signed(assignment: Assignment, groups: Sequence[Group]) -> str:
    """They travel with a preview, so that teams drawn at random are saved as they were shown."""
    return _signer(assignment).sign_object(groups, compress=True)


def groups_unsigned(assignment: Assignment, text: str) -> list[Group]:
    try:
        return [Group(*group) for group in _signer(assignment).unsign_object(text)]
    except BadSignature:
        raise Invalid(_("That preview can no longer be read. Please make it again.")) from None


def teams_touched(assignment: Assignment, groups: Sequence[Group]) -> QuerySet[Team]:
    """Those that the students would leave or join."""
    return _touched(assignment, groups, _targets(assignment, groups))


def plan_of(assignment: Assignment, groups: Sequence[Group]) -> Plan:
    return with_names(assignment, unnamed_plan(assignment, groups))


def unnamed_plan(assignment: Assignment, groups: Sequence[Group]) -> Plan:
    """New teams have no name yet. Finding one is the only step that looks at the whole class."""
    placed = _students(assignment, groups)
    targets = _targets(assignment, groups)
    lineups = {lineup.pk: lineup for lineup in lineups_of(_touched(assignment, groups, targets))}
    before = {pk: lineup for lineup in lineups.values() for pk in lineup.ids}
    bars = barred_from(placed.keys() | before.keys())
    if any(group.team and group.team not in lineups for group in groups):
        raise Refused(_("That team is no longer there. Choose again."))

    outcomes, homes, joined = [], set(), set()
    for group, team in zip(groups, targets, strict=True):
        arriving = [placed[pk] for pk in group.students if pk in placed]
        if not arriving or not (group.name or group.team or len(arriving) > 1 or arriving[0].pk in before):
            continue  # they have left the course, or work alone already
        target = lineups.get(team) or _same(group, arriving, before)
        members = [one for one in (target.members if target else []) if one.pk not in placed] + arriving
        home = _home({one.pk for one in members}, target, before, is_chosen=bool(group.team))
        barred = {other for one in members for other in bars.get(one.pk, ())}
        outcome = Outcome((target and target.name) or group.name, members, home, barred)
        homes.add(home and home.pk)
        joined.add(target and target.pk)
        if not home or (home.name, home.ids) != (outcome.name, outcome.ids) or outcome.needs_a_name:
            outcomes.append(outcome)
    emptied = [one for pk, one in lineups.items() if pk not in homes and (pk in joined or one.ids <= placed.keys())]
    gone = {lineup.pk for lineup in emptied}
    movers = [one for outcome in outcomes for one in outcome.members if one.pk in outcome.newcomers]
    leaving_work = [one for one in movers if (was := before.get(one.pk)) and was.work and was.pk not in gone]
    return Plan(outcomes, before, emptied, leaving_work, _conflicting_reviews(outcomes))


def with_names(assignment: Assignment, plan: Plan) -> Plan:
    changing = [*plan.emptied, *(one.home for one in plan.outcomes if one.home)]
    kept = [one.name for one in plan.outcomes if one.name]
    names = free_names(assignment, going=[one.pk for one in changing if one.pk], wanted=kept)
    return replace(
        plan, outcomes=[replace(one, name=next(names)) if one.needs_a_name else one for one in plan.outcomes]
    )


def gaining_time(assignment: Assignment, plan: Plan) -> list[Enrolment]:
    """Those who would get a later deadline for the work from a team-mate."""
    own = dict(assignment.extensions.values_list("student", "submissions_close_at"))
    gaining = []
    for outcome in plan.outcomes:
        deadlines = [own.get(one.pk) or assignment.submissions_close_at for one in outcome.members]
        latest = max(deadlines)
        gaining += [one for one, deadline in zip(outcome.members, deadlines, strict=True) if deadline < latest]
    return gaining


def _signer(assignment: Assignment) -> Signer:
    return Signer(salt=f"teams of {assignment.pk}")


def _students(assignment: Assignment, groups: Sequence[Group]) -> dict[int, Enrolment]:
    """Found by id alone: if the query names the course too, SQLite reads the whole class."""
    found = Enrolment.objects.filter(pk__in=[pk for group in groups for pk in group.students], dropped_at=None)
    return {one.pk: one for one in found if one.course_id == assignment.course_id and not one.is_staff}


def _targets(assignment: Assignment, groups: Sequence[Group]) -> list[int | None]:
    """For each group, the team that it asks for, by id or by name."""
    named = teams_by_name(assignment) if any(group.name for group in groups) else {}
    return [group.team or named.get(group.name.casefold()) for group in groups]


def _touched(assignment: Assignment, groups: Sequence[Group], targets: Sequence[int | None]) -> QuerySet[Team]:
    left = assignment.team_members.filter(student__in=[pk for group in groups for pk in group.students])
    return assignment.teams.filter(pk__in={*left.values_list("team", flat=True), *filter(None, targets)})


def _same(group: Group, arriving: Sequence[Enrolment], before: Mapping[int, Lineup]) -> Lineup | None:
    """The team that these students are already, so that asking twice changes nothing."""
    theirs = before.get(arriving[0].pk)
    if group.name or theirs is None or theirs.ids != {one.pk for one in arriving}:
        return None
    return theirs if len(arriving) > 1 or theirs.is_alone else None


def _home(ids: set[int], target: Lineup | None, before: Mapping[int, Lineup], *, is_chosen: bool) -> Lineup | None:
    """Work goes with its authors and never with a name. A team keeps its own, or else takes the latest brought in."""
    if target and target.work and (target.ids & ids or (is_chosen and target.is_set_aside)):
        return target
    origins = (before[pk] for pk in ids if pk in before)
    brought = {(was.work.received_at, was.work.pk): was for was in origins if was.work and was.ids <= ids}
    if brought:
        return brought[max(brought)]
    return target if target and not target.work else None


def _conflicting_reviews(outcomes: Sequence[Outcome]) -> list[UUID]:
    unfit = {one.home.work.submission_id: one.ids | one.barred for one in outcomes if one.home and one.home.work}
    reviews = Review.objects.filter(IN_PLAY, submission__in=unfit).values_list("pk", "submission", "reviewer")
    return [pk for pk, submission, reviewer in reviews if reviewer in unfit[submission]]
