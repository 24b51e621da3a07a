"""The people of a roster: tidying what is written of each, and making one of the rows that repeat a person."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

from fairmark.language import gettext as _
from fairmark.sheets.reading import SheetError
from fairmark.sheets.roster_columns import folded

MAX_PEOPLE = 20_000
LONGEST_NAME = 150
LONGEST_VALUE = 254
# What identifies a person. A name never does.
KEYS = {"email": _("address"), "student_id": _("student ID"), "login": _("username"), "lms_id": _("Canvas ID")}

_ADDRESS = re.compile(r"[a-z0-9_%+'&=#/!-]+(\.[a-z0-9_%+'&=#/!-]+)*@([^\W_]+(-+[^\W_]+)*\.)+[^\W\d_]{2,}(-+[^\W_]+)*")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_SUFFIX = re.compile(r"jr\.?|sr\.?|ii|iii|iv|ph\.?d\.?", re.IGNORECASE)


@dataclass(frozen=True)
class Person:
    email: str = ""
    name: str = ""
    student_id: str = ""
    login: str = ""
    lms_id: str = ""
    section: str = ""
    group: str = ""
    line: int = 0
    not_a_student: str = ""  # what in the file says so, such as "Suspended: Yes"

    @property
    def identifiers(self) -> list[tuple[str, str]]:
        return [(field, getattr(self, field).lower()) for field in KEYS if getattr(self, field)]

    @property
    def key(self) -> str:
        """Unique in a roster, as a line is not: one can hold many addresses."""
        return ":".join(self.identifiers[0])


class RowError(Exception):
    """What is wrong with one row. Whoever catches it knows the file and the line."""


def tidy(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", text)).split())


def quoted(text: str) -> str:
    return f"“{text[:59]}…”" if len(text) > 60 else f"“{text}”"


def as_address(text: str) -> str:
    """The address in its normal form, or nothing if the text is not one."""
    if "@" not in text or len(text) > LONGEST_VALUE:
        return ""
    address = unicodedata.normalize("NFKC", text).replace("’", "'").lower().removeprefix("mailto:").strip("'.")
    return address if _ADDRESS.fullmatch(address) and len(address) <= LONGEST_VALUE else ""


def in_speaking_order(name: str) -> str:
    """“Okoro, Ada” is Ada Okoro, and “King, Martin, Jr.” is Martin King Jr."""
    parts = [part.strip() for part in name.split(",") if part.strip()]
    suffixes = [part for part in parts[1:] if _SUFFIX.fullmatch(part)]
    others = [part for part in parts[1:] if not _SUFFIX.fullmatch(part)]
    return " ".join([*others, *parts[:1], *suffixes])[:LONGEST_NAME].strip()


def name_words(name: str) -> frozenset[str]:
    return frozenset(folded(word) for word in name.replace("-", " ").split())


def names_differ(one: str, other: str) -> bool:
    """Whether both are known, and neither is a shorter form of the other."""
    ours, theirs = name_words(one), name_words(other)
    return not (ours <= theirs or theirs <= ours)


def same_but_for_zeros(one: str, other: str) -> bool:
    return one.lower().lstrip("0") == other.lower().lstrip("0")


def each_once(source: str, rows: Iterable[Person]) -> list[Person]:
    """Rows that share an identifier are one person, who may be in two sections. They must then agree on the rest."""
    people: list[Person] = []
    index: dict[tuple[str, str], int] = {}
    for count, row in enumerate(rows, 1):
        if count > MAX_PEOPLE:
            message = _("%(file)s lists more than %(limit)s people, which is the limit.")
            raise SheetError(message % {"file": source, "limit": f"{MAX_PEOPLE:,}"})
        earlier = {index[key]: key[0] for key in row.identifiers if key in index}
        for place, shared in earlier.items():
            other = people[place]
            if differing := _("person") if len(earlier) > 1 else _disagreement(other, row):
                message = _(
                    "%(file)s, lines %(first)s and %(second)s: both have the %(kind)s %(value)s, "
                    "but not the same %(differing)s. Correct or remove one."
                )
                where = {"file": source, "first": other.line, "second": row.line}
                what = {"kind": KEYS[shared], "value": quoted(getattr(row, shared)), "differing": differing}
                raise SheetError(message % (where | what))
            people[place] = _merged(other, row)
        if not earlier:
            people.append(row)
        index |= dict.fromkeys(row.identifiers, next(iter(earlier), len(people) - 1))
    return people


def _disagreement(one: Person, other: Person) -> str:
    theirs = dict(other.identifiers)
    for field, value in one.identifiers:
        if not same_but_for_zeros(value, theirs.get(field, value)):
            return KEYS[field]
    return _("name") if names_differ(one.name, other.name) else ""


def _merged(one: Person, other: Person) -> Person:
    if bool(one.not_a_student) != bool(other.not_a_student):  # dropped from one section, and enrolled in another
        return other if one.not_a_student else one
    return replace(
        one,
        **{field: max(getattr(one, field), getattr(other, field), key=len) for field in (*KEYS, "name")},
        section=_joined(one.section, other.section, " and "),
        group=_joined(one.group, other.group, ", "),
    )


def _joined(one: str, other: str, separator: str) -> str:
    parts = {*one.split(separator), *other.split(separator)} - {""}
    return one if one == other else separator.join(sorted(parts))[:LONGEST_VALUE]
