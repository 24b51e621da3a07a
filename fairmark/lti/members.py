"""Which place each person in the LMS's course has. A class list's rules decide, and a doubt waits for staff."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.models import Enrolment, Role
from fairmark.courses.places import KEY_FIELDS, new_place
from fairmark.courses.services.course import course_lock
from fairmark.lti.models import Link, Member
from fairmark.rosters.matching import Match, matches
from fairmark.rosters.selectors import places_of
from fairmark.sheets.roster_people import Person


@dataclass(frozen=True)
class Finding:
    member: Member
    person: Person
    place: Enrolment | None = None  # with no doubt, none means that they are new
    doubt: str = ""
    candidates: Sequence[Enrolment] = ()


def findings(link: Link, *, from_whole_list: bool = False) -> list[Finding]:
    """One for each member who has no place. They are weighed together, as two of them may claim one place.

    Details alone lead to a place that an account holds only `from_whole_list`, where its holder would show up too.
    """
    waiting = list(link.members.filter(place=None).order_by("pk"))
    if not waiting:
        return []
    bound = set(link.members.values_list("place", flat=True))
    places = list(places_of(link.course))
    accounts = link.platform.identities.filter(user__enrolments__course=link.course)
    subjects = dict(accounts.values_list("subject", "user"))
    by_user = {place.user_id: place for place in places if place.user_id and place.pk not in bound}
    own = {one: place for one in waiting if (place := by_user.pop(subjects.get(one.subject, 0), None))}
    bound |= {place.pk for place in own.values()}
    free = [place for place in places if place.pk not in bound]
    others = [member for member in waiting if member not in own]
    people = [Person(**member.person) for member in others]
    clashes = matches(people, [place for place in places if place.pk in bound])
    matched = zip(others, matches(people, free), clashes, strict=True)
    has_unmatched = any(not place.is_staff and not place.dropped_at for place in free)
    return [
        *(Finding(member, Person(**member.person), place) for member, place in own.items()),
        *(_finding(*each, has_unmatched=has_unmatched, from_whole_list=from_whole_list) for each in matched),
    ]


def members_settle(link: Link, *, from_whole_list: bool = False) -> int:
    """Place everyone about whom there is no doubt, and return how many are new. The caller has locked the course."""
    return _carry_out(link, [one for one in findings(link, from_whole_list=from_whole_list) if not one.doubt])


@transaction.atomic
def members_decide(link: Link, decisions: Mapping[int, int | None]) -> None:
    """By member, the place that the instructor says is theirs, or none for a new student."""
    course_lock(link.course)
    decided = []
    for finding in findings(link):
        if finding.member.pk in decisions:
            chosen = decisions[finding.member.pk]
            place = next((one for one in finding.candidates if one.pk == chosen), None)
            if chosen and not place:
                raise Refused(_("Nothing was saved, since the class has changed. Please choose again."))
            decided.append(replace(finding, place=place))
    places = [finding.place for finding in decided if finding.place]
    if len(set(places)) < len(places):
        raise Refused(_("Nothing was saved, since two people cannot have one place."))
    _carry_out(link, decided)


def identifiers_in(places: Sequence[Enrolment]) -> set[tuple[str, str]]:
    return {(key, getattr(place, own).lower()) for place in places for key, own in KEY_FIELDS.items()}


def unclaimed(person: Person, used: set[tuple[str, str]]) -> Person:
    """Without the identifiers that another place has. The rest are added to those that are `used`."""
    repeated = {key: "" for key, value in person.identifiers if (key, value) in used}
    used.update(person.identifiers)
    return replace(person, **repeated)  # type: ignore[arg-type]


def _finding(member: Member, match: Match, clash: Match, *, has_unmatched: bool, from_whole_list: bool) -> Finding:
    """`match` is among the places that are free, and `clash` among those of others in the LMS."""
    person, place = match.person, match.place
    is_sure = not match.doubt and not match.conflict
    candidates = [one for one in dict.fromkeys([place, *match.involved]) if one and not one.is_staff]
    is_student = member.role == Role.STUDENT
    if is_sure and place and place.user_id and place.is_staff != is_student and not (from_whole_list and is_student):
        doubt = _("Has the address or ID of %(name)s, who has an account.") % {"name": place}
    elif not is_student:  # staff have no work to be parted from, so a doubt only means a new place
        return Finding(member, person, place if is_sure and place and place.is_staff else None)
    elif clash.involved:
        doubt = _("Has the address or ID of %(name)s, who is someone else in the LMS.") % {"name": clash.involved[0]}
    elif match.conflict:
        doubt = _("Their address and ID fit different students, or someone else in the LMS has them too.")
    elif place and place.is_staff:
        doubt = _("Has the address or ID of %(name)s, who is staff here.") % {"name": place} if is_sure else ""
    elif match.doubt:
        doubt = _("May be %(name)s on your class list, but their details do not settle it.") % {"name": place}
    elif has_unmatched and not person.name and not person.identifiers:
        doubt = _("The LMS gives no name or address, so they could be on the class list already.")
    else:
        return Finding(member, person, place)
    return Finding(member, person, None, doubt, candidates)


def _carry_out(link: Link, settled: Sequence[Finding]) -> int:
    if not settled:
        return 0
    places = list(link.course.enrolments.all())
    taken, used = {place.login for place in places}, identifiers_in(places)
    new = {one.member: _new_place(link, one, taken, used) for one in settled if one.place is None}
    Enrolment.objects.bulk_create(new.values())
    for finding in settled:
        finding.member.place, finding.member.person = finding.place or new[finding.member], {}
    Member.objects.bulk_create(
        [finding.member for finding in settled],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["place", "person"],
    )
    return len(new)


def _new_place(link: Link, finding: Finding, taken: set[str], used: set[tuple[str, str]]) -> Enrolment:
    person = unclaimed(finding.person, used)
    if not person.identifiers:  # every place needs one
        person = replace(person, login=f"lms-{secrets.token_hex(4)}")
    return new_place(link.course, person, Role(finding.member.role), taken)
