"""Which place each row of a class list is. Only an identifier decides; a likeness raises a question."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from django.utils.translation import gettext as _

from fairmark.courses.models import Enrolment
from fairmark.courses.places import KEY_FIELDS
from fairmark.sheets.roster_people import KEYS, Person, name_words, names_differ, quoted, same_but_for_zeros


class Doubt(StrEnum):
    UNLIKE = "unlike"  # one identifier is a place's, but the rest is not
    ZEROS = "zeros"  # an id is a place's but for leading zeros
    HANDLE = "handle"  # an id or a username is the other, or the first part of an address
    NAMESAKE = "namesake"  # too little to ever make two people one


@dataclass
class Match:
    person: Person
    place: Enrolment | None = None  # under a doubt, the place that it may be
    doubt: Doubt | None = None
    conflict: str = ""
    involved: list[Enrolment] = field(default_factory=list)  # every place that its identifiers name


def matches(people: Sequence[Person], places: Sequence[Enrolment]) -> list[Match]:
    index = {key: place for place in places for key in _identifiers(place)}
    # An address that was corrected after its holder joined still finds them.
    former = {key.lower(): place for place in places for key in (place.lms_login, place.login) if "@" in key}
    unpadded = {place.student_id.lower().lstrip("0"): place for place in places if place.student_id}
    found = [_by_identifiers(person, index, former, unpadded) for person in people]
    first: dict[Enrolment, Match] = {}
    for match in found:
        if match.place and (other := first.setdefault(match.place, match)) is not match:
            for one, two in ((match, other), (other, match)):
                conflict = _("This row and line %(line)s both belong to %(name)s.")
                one.conflict = conflict % {"line": two.person.line, "name": _described(match.place)}
    named = {place for match in found for place in match.involved}
    if new := [match for match in found if not match.involved]:
        _raise_doubts(new, [place for place in places if place not in named])
    return found


def _identifiers(place: Enrolment) -> list[tuple[str, str]]:
    return [(key, getattr(place, own).lower()) for key, own in KEY_FIELDS.items() if getattr(place, own)]


def _by_identifiers(
    person: Person,
    index: dict[tuple[str, str], Enrolment],
    former: dict[str, Enrolment],
    unpadded: dict[str, Enrolment],
) -> Match:
    hits = {key[0]: index[key] for key in person.identifiers if key in index}
    if not hits and person.email in former:
        hits["email"] = former[person.email]
    if not hits:
        return Match(person)
    place = next(iter(hits.values()))
    if person.student_id and not same_but_for_zeros(person.student_id, place.student_id):
        hits.setdefault("student_id", unpadded.get(person.student_id.lower().lstrip("0"), place))
    involved = list(dict.fromkeys(hits.values()))
    if len(involved) > 1:
        owners = [_ownership(person, key, hit) for key, hit in hits.items()]
        return Match(person, conflict=" ".join(owners), involved=involved)
    return Match(person, place, Doubt.UNLIKE if _is_unlike(person, place) else None, involved=involved)


def _ownership(person: Person, key: str, owner: Enrolment) -> str:
    said = {"kind": KEYS[key], "value": quoted(getattr(person, key)), "name": _described(owner)}
    return _("The %(kind)s %(value)s belongs to %(name)s.") % said


def _is_unlike(person: Person, place: Enrolment) -> bool:
    """As when an address is mistyped as a classmate's, or two spreadsheets both number their rows from 1."""
    held = dict(_identifiers(place))
    agrees = {key: same_but_for_zeros(value, held[key]) for key, value in person.identifiers if key in held}
    if agrees.get("email") and "@" in person.login:
        agrees.pop("login", None)  # the same address twice is one piece of evidence
    if sum(agrees.values()) > 1:
        return False
    if not agrees.get("student_id", True):
        return True
    return names_differ(person.name, place.name) and not (agrees.get("email") and all(agrees.values()))


def _raise_doubts(new: list[Match], absent: list[Enrolment]) -> None:
    """A second system's export may share no identifier with the first. It must not add the class again unasked."""
    alike = defaultdict[tuple[Doubt, object], list[Enrolment]](list)
    for place in absent:
        for likeness in _likenesses(place.student_id, place.lms_login, place.email, place.name):
            alike[likeness].append(place)
    for match in new:
        person = match.person
        for likeness in _likenesses(person.student_id, person.login, person.email, person.name):
            if candidates := alike.get(likeness):
                match.place = candidates[0]
                is_likely = len(candidates) == 1 and not _are_strangers(person.name, match.place.name)
                match.doubt = likeness[0] if is_likely else Doubt.NAMESAKE
                break
    claims = Counter(match.place for match in new if match.doubt is not Doubt.NAMESAKE)
    for match in new:
        if match.place and claims[match.place] > 1:
            match.doubt = Doubt.NAMESAKE


def _are_strangers(one: str, other: str) -> bool:
    """One answer covers many rows, so it must not also merge two whose names have nothing in common."""
    return bool(one and other) and name_words(one).isdisjoint(name_words(other))


def _likenesses(student_id: str, login: str, email: str, name: str) -> list[tuple[Doubt, object]]:
    words = name.split()
    found = [
        (Doubt.ZEROS, student_id.lower().lstrip("0")),
        (Doubt.HANDLE, login.lower().partition("@")[0]),
        (Doubt.HANDLE, email.partition("@")[0]),
        (Doubt.HANDLE, student_id.lower()),
        (Doubt.NAMESAKE, name_words(name)),
        (Doubt.NAMESAKE, name_words(" ".join(words[:1] + words[-1:]))),  # registrars add middle names
    ]
    return [likeness for likeness in dict.fromkeys(found) if likeness[1]]


def _described(place: Enrolment) -> str:
    return f"{place.name} ({place.login})" if place.name else place.login
