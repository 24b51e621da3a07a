"""A class's lineups in reading order, held lightly enough to sort, count and search on every visit."""

import re
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from fairmark.common.searching import folded
from fairmark.courses.models import Assignment, Enrolment
from fairmark.courses.selectors import students_of
from fairmark.teams.lineups import Lineup, lineups_of

_NUMBER = re.compile(r"\d+")
ALONE, TOGETHER, SET_ASIDE = range(3)  # in the order in which they are listed
type Person = tuple[int, str, str]  # id, name and login


class Entry(NamedTuple):
    label: str
    team: int | None
    people: Sequence[Person]
    has_work: bool
    order: tuple[int, str]

    def has_words(self, words: Sequence[str]) -> bool:
        text = folded(" ".join([self.label, *(f"{name} {login}" for _, name, login in self.people)]))
        return all(folded(word) in text for word in words)


class Directory(NamedTuple):
    alone: list[Entry]
    teams: list[Entry]
    set_aside: list[Entry]


def directory_of(assignment: Assignment) -> Directory:
    team_of, members = dict(assignment.team_members.values_list("student", "team")), defaultdict(list)
    for person in students_of(assignment.course_id).values_list("pk", "name", "login"):
        members[team_of.get(person[0])].append(person)
    alone = [_entry(ALONE, _names([one]), None, [one], False) for one in members[None]]
    teams, unpeopled = [], []
    for pk, name, work in assignment.teams.order_by("pk").values_list("pk", "name", "submission"):
        people = members.get(pk, [])
        if people and (name or len(people) > 1):
            teams.append(_entry(TOGETHER, name or _names(people), pk, people, bool(work)))
        elif people:
            alone.append(_entry(ALONE, _names(people), pk, people, bool(work)))
        elif work:
            unpeopled.append(pk)
    with_work = lineups_of(assignment.teams.filter(pk__in=unpeopled)) if unpeopled else []
    set_aside = [_entry(SET_ASIDE, str(one), one.pk, [], True) for one in with_work]
    return Directory(*(sorted(kind, key=attrgetter("order")) for kind in (alone, teams, set_aside)))


def lineups_at(assignment: Assignment, entries: Sequence[Entry]) -> list[Lineup]:
    """Less any that has gone since the directory was read."""
    listed = assignment.teams.filter(pk__in=[entry.team for entry in entries if entry.team])
    teams = {one.pk: one for one in lineups_of(listed)}
    teamless = Enrolment.objects.in_bulk([one.people[0][0] for one in entries if one.team is None])
    loners = {pk: Lineup(None, "", [student], None) for pk, student in teamless.items()}
    found = (teams.get(one.team) if one.team else loners.get(one.people[0][0]) for one in entries)
    return [lineup for lineup in found if lineup]


def _entry(kind: int, label: str, team: int | None, people: Sequence[Person], has_work: bool) -> Entry:
    padded = _NUMBER.sub(lambda number: number[0].zfill(8), folded(label))  # Team 2 comes before Team 10
    return Entry(label, team, people, has_work, (kind, padded))


def _names(people: Sequence[Person]) -> str:
    return ", ".join(name or login for _, name, login in people)
