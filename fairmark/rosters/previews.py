"""The preview of a class list. Each choice reads the file and keeps the outcome, which pages then show in parts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

from django.db.models import Q, QuerySet
from django.http import QueryDict
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.common.searching import folded
from fairmark.courses.models import Enrolment
from fairmark.courses.places import FIELDS, LABELS
from fairmark.rosters.models import PreviewRow, RosterUpload
from fairmark.rosters.plan import Change, Plan, Update, plan_for
from fairmark.rosters.preview_form import PreviewForm
from fairmark.sheets.reading import NotText, SheetError
from fairmark.sheets.roster import Outline, open_roster
from fairmark.sheets.roster_people import Person

NOTES_KEPT = 20
type Shown = dict[str, Any]


@dataclass(frozen=True)
class Reading:
    """A class list, read with the instructor's choices."""

    outline: Outline
    form: PreviewForm
    people: Sequence[Person] = ()
    fault: str = ""  # why nobody could be read


def reading_of(upload: RosterUpload, sent: QueryDict) -> Reading:
    try:
        roster = open_roster(upload.name, bytes(upload.data), sent.get("sheet", ""), sent.get("alphabet", ""))
    except SheetError as error:
        unread = Outline(upload.name, code_page="unknown" if isinstance(error, NotText) else "")
        return Reading(unread, _form(sent, unread), fault=str(error))
    form = _form(sent, roster)
    try:
        return Reading(roster, form, roster.people(form.columns()))
    except SheetError as error:
        return Reading(roster, form, fault=str(error))


def preview_store(upload: RosterUpload, reading: Reading) -> None:
    """In the caller's transaction, in which nobody else can replace it."""
    plan = Plan() if reading.fault else plan_for(upload.course, reading.people, reading.form.choices())
    rows = [
        PreviewRow(upload=upload, part=part, shown=shown, words=_words(shown))
        for part, shown in _rows(plan, reading.people)
    ]
    notes = reading.outline.notes
    upload.choices = reading.form.chosen()
    upload.outline = {field.name: getattr(reading.outline, field.name) for field in fields(Outline)}
    upload.outline["notes"] = notes[:NOTES_KEPT]
    upload.summary = {
        "fault": reading.fault,
        "listed": len(reading.people),
        "counts": Counter(row.part for row in rows),
        "unchanged": plan.unchanged,
        "more_notes": len(notes[NOTES_KEPT:]),
        "staff": list(map(str, plan.staff)),
        "is_settled": plan.is_settled,
        "key": plan.key if plan.is_settled and plan.does_something else "",
    }
    kept = {name: getattr(upload, name) for name in ("choices", "outline", "summary")}
    if not RosterUpload.objects.filter(pk=upload.pk).update(**kept):
        raise Refused(_("That class list has been imported or discarded already."))
    upload.rows.all().delete()
    PreviewRow.objects.bulk_create(rows)


def stored_reading(upload: RosterUpload) -> Reading:
    """Without its people, who are in `rows_of`."""
    outline = Outline(**{"source": upload.name} | upload.outline)
    return Reading(outline, _form(QueryDict(upload.choices), outline), fault=upload.summary.get("fault", ""))


def rows_of(upload: RosterUpload, part: str, words: Sequence[str]) -> QuerySet[PreviewRow, Shown]:
    found = upload.rows.filter(*(Q(words__contains=folded(word)) for word in words), part=part)
    return found.order_by("pk").values_list("shown", flat=True)


def _form(sent: QueryDict, outline: Outline) -> PreviewForm:
    form = PreviewForm(sent, roster=outline)
    form.full_clean()
    return form


def _rows(plan: Plan, people: Sequence[Person]) -> Iterator[tuple[str, Shown]]:
    for match in plan.conflicts:
        yield "conflicts", _row(match.person, conflict=match.conflict)
    for doubt, matches in plan.doubts.items():
        yield from ((doubt, _row(one.person, enrolled=one.place and _enrolled(one.place))) for one in matches)
    yield from (("absent", {"who": _enrolled(place)}) for place in plan.absent)
    yield from (("dropped", {"who": _enrolled(place)}) for place in plan.dropped)
    yield from (("marked", _row(person, key="", remark=person.not_a_student)) for person in plan.marked)
    # Moodle lists teachers with nothing to mark them but, as a rule, the lack of an id.
    most_have_ids = 2 * sum(bool(person.student_id) for person in people) > len(people)
    for person in sorted(plan.added, key=lambda person: bool(person.student_id)):
        is_odd = most_have_ids and not person.student_id
        yield "added", _row(person, remark=_("No student ID: a teacher?") if is_odd else "")
    yield from (("changed", _update(update)) for update in plan.changed)
    yield from (("restored", _update(update)) for update in plan.restored)
    yield from (("left_out", _row(person)) for person in plan.left_out)


def _row(person: Person, **more: object) -> Shown:
    """With a `key`, it can be left out."""
    listed = {field: getattr(person, field) for field in (*FIELDS, "line")}
    return {"key": person.key, "who": listed} | more


def _enrolled(place: Enrolment) -> dict[str, str]:
    return {field: getattr(place, own) for field, own in FIELDS.items()} | {"name": str(place)}


def _update(update: Update) -> Shown:
    changes = [_change(change, update.place) for change in update.changes]
    return {"key": update.person.key, "who": _enrolled(update.place), "changes": changes}


def _change(change: Change, place: Enrolment) -> dict[str, str]:
    remark = ""
    if change.field == "email" and change.old:
        remark = _("they sign in as before") if place.user_id else _("gets a new personal link")
    return {"label": str(LABELS[change.field]), "old": change.old, "new": change.new, "remark": remark}


def _words(shown: Shown) -> str:
    return folded(" ".join(shown[side][field] for side in ("who", "enrolled") if side in shown for field in FIELDS))
