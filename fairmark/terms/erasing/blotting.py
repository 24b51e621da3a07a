"""Finding a student in what others wrote, and blotting them out."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.db.models.lookups import IContains

from fairmark.courses.models import Enrolment
from fairmark.language import gettext as _

MARK = _("[erased]")
FILLER = "\u2060"  # takes no room, and is not white space
LETTER = r"[^\W_\u2e80-\ud7ff]"  # of a script that puts spaces between words
PLAIN_RUN = re.compile(r"[\w.@+-]+", re.ASCII)  # the same in JSON, and every database knows its case
NAMED_BY = ("name", "login", "email", "student_id", "lms_login", "lms_id")
SHORTEST_ID = 5  # a shorter one could be a grade or a year


def blot(text: str) -> str:
    """As long as the text, since one method weights reviews by their length."""
    return text and (MARK if len(text) >= len(MARK) else "…").ljust(len(text), FILLER)


class Blotter:
    """Replaces what stands for the student, but no name or id that is someone else's too, or part of theirs."""

    def __init__(self, student: Enrolment, *, also: Iterable[str] = ()) -> None:
        """`also` holds words that stand for them only in some texts. Will is a word too, so these match in case."""
        terms = _terms(student)
        if student.user:
            terms |= {*_spellings(student.user.name), student.user.login}
        self.likely = set(also)
        self.sought = {term for term in terms if _is_unmistakable(term)} | self.likely
        classmates = student.course.enrolments.exclude(pk=student.pk).only("course", *NAMED_BY)
        others = list(classmates.filter(might_hold(self.sought, NAMED_BY)))
        theirs = {" ".join(one.name.split()).casefold() for one in others}
        theirs |= {term.casefold() for one in namesakes(student, others) for term in _spellings(one.name)}
        self.sure = {term.casefold() for term in terms if _is_unmistakable(term)} - theirs
        ours = self.sure | {term.casefold() for term in self.likely}
        longer = {term for one in others for term in _terms(one) if any(own in term.casefold() for own in ours)}
        found = sorted({*terms, *self.likely, *longer}, key=len, reverse=True)
        self.pattern = re.compile(f"(?<!{LETTER})(?:{'|'.join(map(_with_any_spacing, found))})(?!{LETTER})", re.I)

    def blotted(self, value: Any, *, keeping_length: bool = False) -> Any:
        """Text, or JSON with text in it."""

        def replacement(match: re.Match[str]) -> str:
            if " ".join(match[0].split()).casefold() not in self.sure and match[0] not in self.likely:
                return match[0]
            return blot(match[0]) if keeping_length else MARK

        if isinstance(value, dict):
            return {key: self.blotted(one, keeping_length=keeping_length) for key, one in value.items()}
        if isinstance(value, list):
            return [self.blotted(one, keeping_length=keeping_length) for one in value]
        return self.pattern.sub(replacement, value) if isinstance(value, str) else value

    def apply(self, rows: QuerySet[Any], *fields: str, keeping_length: bool = False) -> None:
        changes = []
        for pk, *values in rows.filter(might_hold(self.sought, fields)).values_list("pk", *fields).iterator():
            blotted = [self.blotted(value, keeping_length=keeping_length) for value in values]
            if blotted != values:
                changes.append(rows.model(pk=pk, **dict(zip(fields, blotted, strict=True))))
        rows.model.objects.bulk_update(changes, fields, batch_size=200)


def might_hold(terms: Collection[str], fields: Collection[str]) -> Q:
    """Spares reading the rows that cannot: those without the longest plain part of any term."""
    parts = {max(sorted(PLAIN_RUN.findall(term)), key=len, default="").lower() for term in terms}
    if "" in parts:
        return Q()
    needed = [part for part in parts if not any(other in part for other in parts - {part})]
    return Q(pk__in=[]) | Q(
        *(IContains(Cast(one, TextField()), part) for one in fields for part in needed), _connector=Q.OR
    )


def familiar_names(student: Enrolment) -> set[str]:
    """What they may be called in a text about their work: their name or a part of it, or their username."""
    names = f"{student.name} {student.user.name if student.user else ''} {student.login} {student.lms_login}"
    parts = {part for part in re.split(r"[\s,]+", names) if len(part) > 1 and not part.isdecimal()}
    return parts | set(_spellings(student.name))


def namesakes(student: Enrolment, others: Iterable[Enrolment]) -> list[Enrolment]:
    own = set(_spellings(student.name.casefold()))
    return [one for one in others if own and set(_spellings(one.name.casefold())) == own]


def _terms(person: Enrolment) -> set[str]:
    return set(filter(None, [*_spellings(person.name), *(getattr(person, field) for field in NAMED_BY[1:])]))


def _spellings(name: str) -> Iterable[str]:
    """Ada Okoro, Okoro Ada and "Okoro, Ada"."""
    family, comma, given = name.partition(",")
    words = (f"{given} {family}" if comma else name).split()
    if len(words) < 2:
        return words
    given, family = " ".join(words[:-1]), words[-1]
    return [" ".join(name.split()), f"{given} {family}", f"{family} {given}", f"{family}, {given}"]


def _is_unmistakable(term: str) -> bool:
    """A name of several words, or of a script without spaces; an address; or a long id with a digit in it."""
    is_id = len(term) >= SHORTEST_ID and any(letter.isdigit() for letter in term)
    return is_id or bool(re.search("[ @]|[\u2e80-\ud7ff]{2}", term))


def _with_any_spacing(term: str) -> str:
    return r"\s+".join(map(re.escape, term.split()))
