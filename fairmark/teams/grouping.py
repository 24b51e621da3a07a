"""Ways to make many teams at once. Each only proposes groups, which are then previewed."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db.models import Count, Q
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid
from fairmark.courses.models import Assignment, Enrolment
from fairmark.courses.models.team import TEAM_NAME_LENGTH
from fairmark.courses.selectors import students_of
from fairmark.sheets.roster_people import quoted, tidy
from fairmark.teams.bars import barred_from
from fairmark.teams.lineups import class_lineups
from fairmark.teams.planning import Group


class Proposal(NamedTuple):
    groups: list[Group]
    notes: Sequence[str] = ()  # on whoever was left out


def teams_at_random(assignment: Assignment, *, size: int, within_sections: bool, everyone: bool) -> Proposal:
    students = students_of(assignment.course_id).order_by()
    if not everyone:
        active = assignment.team_members.filter(student__dropped_at=None)
        shared = active.values("team").annotate(size=Count("pk")).filter(size__gt=1).values("team")
        students = students.exclude(pk__in=active.filter(~Q(team__name="") | Q(team__in=shared)).values("student"))
    sections = defaultdict(list)
    for pk, section in students.values_list("pk", "section"):
        sections[section if within_sections else ""].append(pk)
    if not sections:
        raise Invalid(_("No student is without a team."))
    bars = barred_from(students_of(assignment.course_id))
    return Proposal([Group(hand) for section in sorted(sections) for hand in _dealt(sections[section], size, bars)])


def teams_from_roster(assignment: Assignment, *, within_sections: bool) -> Proposal:
    students = list(students_of(assignment.course_id))
    if not any(student.group for student in students):
        raise Invalid(_("The roster puts nobody in a group. Import one that has a group column."))
    return teams_named({student: student.group for student in students}, within_sections=within_sections)


def teams_as_in(earlier: Assignment) -> Proposal:
    return Proposal([Group([one.pk for one in lineup.members], lineup.name) for lineup in class_lineups(earlier)])


def teams_named(written: Mapping[Enrolment, str], *, within_sections: bool = False) -> Proposal:
    """From the name of each student's team. Letter case and spacing do not tell two teams apart."""
    known = Counter(tidy(name).casefold() for name in written.values())
    groups: dict[str, tuple[list[int], str]] = {}
    notes = []
    for student, cell in written.items():
        name = tidy(cell)
        # A roster joins the groups of someone who is in several. But a team may be called "Smith, Jones".
        parts = name.casefold().split(", ")
        if len(parts) > 1 and (known[name.casefold()] == 1 or known.keys() & parts):
            note = _("%(name)s was left out, as %(team)s looks like more than one team.")
            notes.append(note % {"name": student, "team": quoted(name)})
        elif name:
            name = f"{name} ({student.section})"[:TEAM_NAME_LENGTH] if within_sections and student.section else name
            groups.setdefault(name.casefold(), ([], name))[0].append(student.pk)
    if blank := sum(not tidy(cell) for cell in written.values()):
        notes.insert(0, _("Students who are given no team stay where they are: %(count)s.") % {"count": blank})
    return Proposal([Group(*group) for group in groups.values()], notes)


def _dealt(students: Sequence[int], size: int, bars: Mapping[int, set[int]]) -> list[list[int]]:
    """As few teams as will hold them, whose sizes differ by one at most. Barred pairs are kept apart if they can be."""
    count = math.ceil(len(students) / size)
    shuffled = random.sample(students, len(students))
    hands = [shuffled[start::count] for start in range(count)]

    def fits(student: int, hand: Sequence[int], place: int) -> bool:
        return bars.get(student, set()).isdisjoint([*hand[:place], *hand[place + 1 :]])

    for hand in hands:
        for place, student in enumerate(hand):
            if fits(student, hand, place):
                continue
            seats = ((other, seat) for other in hands if other is not hand for seat in range(len(other)))
            for other, seat in seats:
                if fits(student, other, seat) and fits(other[seat], hand, place):
                    hand[place], other[seat] = other[seat], student
                    break
    return hands
