"""Teams as they stand, read in the same few queries whatever their number."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from fairmark.courses.models import Assignment, Enrolment, Team, TeamMember
from fairmark.courses.selectors import students_of
from fairmark.submissions.models import Version


@dataclass(frozen=True)
class Lineup:
    pk: int | None  # None for a student who has neither joined a team nor handed in
    name: str
    members: list[Enrolment]  # without those who have dropped the course
    work: Version | None

    def __str__(self) -> str:
        if self.is_set_aside and self.work:
            return _("Set-aside work of %(name)s") % {"name": self.work.sent_by}
        return self.name or ", ".join(map(str, self.members))

    @cached_property
    def ids(self) -> set[int]:
        return {member.pk for member in self.members}

    @property
    def is_set_aside(self) -> bool:
        return self.work is not None and not self.members

    @property
    def is_alone(self) -> bool:
        return not self.name and len(self.members) == 1


def lineups_of(teams: QuerySet[Team]) -> list[Lineup]:
    return _assembled(_members(teams), _work(teams), _rows(teams))


def lineup_of(assignment: Assignment, student: Enrolment) -> Lineup:
    membership = TeamMember.objects.filter(student=student, assignment=assignment)
    own = lineups_of(Team.objects.filter(pk__in=membership.values("team")))
    return next(iter(own), Lineup(None, "", [student], None))


def class_lineups(assignment: Assignment) -> list[Lineup]:
    """Every student is in exactly one. Work that is set aside has one without members."""
    lineups = [one for one in lineups_of(assignment.teams.all()) if one.members or one.work]
    teamless = students_of(assignment.course_id).exclude(pk__in=assignment.team_members.values("student"))
    return lineups + [Lineup(None, "", [student], None) for student in teamless]


def _members(teams: QuerySet[Team]) -> QuerySet[TeamMember]:
    active = TeamMember.objects.filter(team__in=teams, student__dropped_at=None)
    return active.select_related("student").order_by("student__name", "student")


def _work(teams: QuerySet[Team]) -> QuerySet[Version]:
    return Version.objects.filter(pk__in=teams.values("submission__current")).select_related("sent_by").defer("text")


def _rows(teams: QuerySet[Team]) -> QuerySet[Team, Any]:
    return teams.order_by("pk").values_list("pk", "name", "submission__current")


def _assembled(active: Iterable[TeamMember], current: Iterable[Version], rows: Iterable[Any]) -> list[Lineup]:
    members = defaultdict(list)
    for one in active:
        members[one.team_id].append(one.student)
    work = {version.pk: version for version in current}
    return [Lineup(pk, name, members[pk], work.get(version)) for pk, name, version in rows]
