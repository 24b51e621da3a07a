"""What importing a class list would do. The preview shows a plan, and confirming carries out the same one."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from fairmark.courses.models import Course, Enrolment
from fairmark.courses.places import FIELDS
from fairmark.rosters.matching import Doubt, Match, matches
from fairmark.rosters.selectors import places_of
from fairmark.sheets.roster_people import Person, as_address, same_but_for_zeros


class Answer(StrEnum):
    SAME = "same"
    NEW = "new"
    SKIP = "skip"


class Drop(StrEnum):
    NOBODY = "nobody"
    IN_ITS_SECTIONS = "sections"
    EVERYONE = "everyone"


@dataclass(frozen=True)
class Choices:
    left_out: Collection[str] = ()  # the keys of people
    with_marked: bool = False  # also take those whom the file marks as suspended, teachers and so on
    answers: Mapping[Doubt, Answer] = field(default_factory=dict)
    drop: Drop = Drop.NOBODY


class Change(NamedTuple):
    field: str
    old: str
    new: str


class Update(NamedTuple):
    person: Person
    place: Enrolment
    changes: list[Change]


@dataclass
class Plan:
    added: list[Person] = field(default_factory=list)
    changed: list[Update] = field(default_factory=list)
    restored: list[Update] = field(default_factory=list)
    dropped: list[Enrolment] = field(default_factory=list)
    absent: list[Enrolment] = field(default_factory=list)  # students whom the file does not list, dropped or not
    unchanged: int = 0
    staff: list[Enrolment] = field(default_factory=list)
    marked: list[Person] = field(default_factory=list)
    left_out: list[Person] = field(default_factory=list)
    doubts: dict[Doubt, list[Match]] = field(default_factory=dict)
    unanswered: set[Doubt] = field(default_factory=set)
    conflicts: list[Match] = field(default_factory=list)

    @property
    def is_settled(self) -> bool:
        return not self.conflicts and not self.unanswered

    @property
    def does_something(self) -> bool:
        return bool(self.added or self.changed or self.restored or self.dropped)

    @property
    def key(self) -> str:
        updates = [[(one.place.pk, one.changes) for one in some] for some in (self.changed, self.restored)]
        return hashlib.sha256(repr([self.added, updates, [place.pk for place in self.dropped]]).encode()).hexdigest()


def plan_for(course: Course, people: Sequence[Person], choices: Choices) -> Plan:
    places = list(places_of(course))
    plan = Plan(marked=[person for person in people if person.not_a_student])
    wanted = [person for person in people if choices.with_marked or not person.not_a_student]
    plan.left_out = [person for person in wanted if person.key in choices.left_out]
    # Leaving out a row leaves its person alone. It does not drop them.
    listed = {place for match in matches(plan.left_out, places) for place in (*match.involved, match.place)}
    wanted = [person for person in wanted if person.key not in choices.left_out]
    # A file without sections or groups says nothing about them. In one that has them, an empty cell does.
    blankable = {own for own in ("section", "group") if any(getattr(person, own) for person in people)}
    for match in matches(wanted, places):
        answer = _answer(match, choices, plan)
        if answer is Answer.NEW:
            plan.added.append(match.person)
            continue
        listed |= {*match.involved, match.place}
        if answer is Answer.SAME and match.place:
            _plan_update(plan, match.person, match.place, blankable)
    plan.absent = [place for place in places if not (place in listed or place.is_staff or place.dropped_at)]
    if choices.drop is not Drop.NOBODY:
        sections = {person.section for person in people} - {""}
        plan.dropped = [place for place in plan.absent if choices.drop is Drop.EVERYONE or place.section in sections]
    return plan


def _answer(match: Match, choices: Choices, plan: Plan) -> Answer:
    if match.conflict:
        plan.conflicts.append(match)
        return Answer.SKIP
    if match.doubt is None:
        return Answer.SAME if match.place else Answer.NEW
    plan.doubts.setdefault(match.doubt, []).append(match)
    if match.doubt not in choices.answers:
        plan.unanswered.add(match.doubt)
    return choices.answers.get(match.doubt, Answer.SKIP)


def _plan_update(plan: Plan, person: Person, place: Enrolment, blankable: set[str]) -> None:
    if place.is_staff:
        plan.staff.append(place)
        return
    offered = (Change(own, getattr(place, own), getattr(person, key)) for key, own in FIELDS.items())
    changes = [one for one in offered if (one.new or one.field in blankable) and _is_news(one, person, place)]
    if place.dropped_at:
        plan.restored.append(Update(person, place, changes))
    elif changes:
        plan.changed.append(Update(person, place, changes))
    else:
        plan.unchanged += 1


def _is_news(change: Change, person: Person, place: Enrolment) -> bool:
    field, old, new = change
    if field in ("student_id", "section") and old and new and same_but_for_zeros(old, new):
        return len(new) > len(old)  # Excel takes leading zeros away, and never adds them
    if field == "email" and old and new == as_address(person.login) and old != as_address(place.lms_login):
        return False  # a username that looks like an address does not replace an address that was given as one
    return old != new
