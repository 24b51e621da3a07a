"""Storing a draft, so that neither an empty form nor an older one replaces it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid, Refused
from fairmark.common.query_cache import cached_lookup, save_fields
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import Seat
from fairmark.courses.services.teams import member_lock
from fairmark.drafts.models import Draft
from fairmark.drafts.tickets import Ticket

MAX_DRAFT_CHARACTERS = 200_000  # above every form's own limit, so that text which must be shortened is kept meanwhile


class Outdated(Refused):
    """Another tab or device has written since the page was drawn."""

    def __init__(self, draft: Draft) -> None:
        if draft.is_spent:
            message = _(
                "This was handed in or discarded in another tab or on another device, so what is here has not "
                "replaced it."
            )
        else:
            message = _(
                "A newer draft was saved in another tab or on another device, so what is here has not replaced it."
            )
        super().__init__(message)
        self.revision = draft.revision


@dataclass(frozen=True)
class Save:
    """What a page sends."""

    answers: dict[str, str]
    base: int  # the revision that the page was drawn from
    tab: str
    count: int

    @classmethod
    def read(cls, data: QueryDict, ticket: Ticket) -> Self:
        answers = {name: _storable(data.get(name, "")) for name in ticket.fields + ticket.extras if name in data}
        tab = _storable(data.get("draft_tab", ""))[:40]
        return cls(answers, _number(data.get("draft_base", "")), tab, _number(data.get("draft_count", "")))

    def follows(self, draft: Draft) -> bool:
        """A tab follows its own saves too, whether or not their answers reached it."""
        return self.base == draft.revision or (bool(self.tab) and self.tab == draft.tab and self.count >= draft.count)

    def repeats(self, draft: Draft) -> bool:
        return all(draft.answers.get(name) == answer for name, answer in self.answers.items())


def draft_of(ticket: Ticket) -> Draft:
    """An unsaved, spent one if nothing has been typed yet."""
    assignment_id = UUID(ticket.assignment)
    stored = _stored(ticket.student, assignment_id, ticket.name)
    if stored:
        return stored[0]
    return Draft(student_id=ticket.student, assignment_id=assignment_id, name=ticket.name, is_spent=True)


@cached_lookup
def _stored(student_id: int, assignment_id: UUID, name: str) -> QuerySet[Draft]:
    return Draft.objects.filter(student=student_id, assignment=assignment_id, name=name)


@transaction.atomic
def draft_save(ticket: Ticket, save: Save, *, now: datetime) -> Draft:
    """A field that was not sent keeps its answer."""
    if not any(save.answers.get(name, "").strip() for name in ticket.fields):
        raise Invalid(_("Nothing is written yet, so there is no draft to save. Any earlier draft is as it was."))
    if sum(map(len, save.answers.values())) > MAX_DRAFT_CHARACTERS:
        raise Invalid(_("Not saved: a draft holds up to %(most)s characters.") % {"most": MAX_DRAFT_CHARACTERS})
    draft = _locked(ticket)
    if save.follows(draft):
        kept = {} if draft.is_spent else draft.answers
        _write(draft, save, answers=kept | save.answers, is_spent=False, now=now)
    elif not save.repeats(draft):
        raise Outdated(draft)
    return draft


@transaction.atomic
def draft_discard(ticket: Ticket, save: Save, *, now: datetime) -> None:
    draft = _locked(ticket)
    if draft.is_spent:
        return
    if not save.follows(draft):
        raise Refused(_("A newer draft was saved in another tab or on another device, so it was not discarded."))
    _write(draft, save, answers={}, is_spent=True, now=now)


@transaction.atomic
def draft_hand_in(ticket: Ticket, save: Save, *, now: datetime) -> None:
    """Its answers stay, so that a second click is known for what it is."""
    draft = _locked(ticket)
    if save.follows(draft):
        _write(draft, save, answers=save.answers, is_spent=True, now=now)


def draft_spend(seat: Seat, name: str) -> None:
    """Record an API submission. `revision` increments even if no draft was saved, so every open tab becomes stale."""
    key = {"student": seat.member, "assignment": seat.assignment, "name": name}
    Draft.objects.bulk_create([Draft(**key, is_spent=True, saved_at=timezone.now())], ignore_conflicts=True)
    Draft.objects.filter(**key).update(answers={}, is_spent=True, tab="", revision=F("revision") + 1)


def _write(draft: Draft, save: Save, *, answers: dict[str, str], is_spent: bool, now: datetime) -> None:
    draft.answers, draft.is_spent, draft.saved_at = answers, is_spent, now
    draft.revision, draft.tab, draft.count = draft.revision + 1, save.tab, save.count
    if draft.pk:
        save_fields(draft, "answers", "is_spent", "saved_at", "revision", "tab", "count")
    else:
        draft.save()


def _locked(ticket: Ticket) -> Draft:
    member_lock(Enrolment(pk=ticket.student))
    return draft_of(ticket)


def _storable(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\0", "")


def _number(text: str) -> int:
    return int(text[:9]) if text.isdecimal() else 0
