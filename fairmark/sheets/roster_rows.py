"""One row of a roster's table: a person, or one of the other things that exports put among them."""

import re

from fairmark.language import gettext as _
from fairmark.sheets.roster_addresses import addresses_in
from fairmark.sheets.roster_columns import Columns, folded
from fairmark.sheets.roster_people import (
    KEYS,
    LONGEST_NAME,
    LONGEST_VALUE,
    Person,
    RowError,
    as_address,
    in_speaking_order,
    name_words,
    quoted,
    tidy,
)

_POINTS = {"points", "pointspossible"}
_LABELS = {*_POINTS, "date", "duedate", "classaverage", "average", "total", "totals", "count", "sum"}
_NOTHING = {"-", "--", "–", "—", "?", "n/a", "#n/a", "none", "null", "nan", "tbd", "tba", "unknown"}
_NO_GROUP = {"no groups", "no group", "-", "–", "—", "n/a", "#n/a"}
_SHIELD = re.compile(r"""^([#']|="?)|"$""")  # from Excel: #0041207 by D2L, '0041207 and ="0041207" by others
_ROUNDED = re.compile(r"\d[.,]\d+e\+\d+", re.IGNORECASE)
_TEST_STUDENT_LOGIN = re.compile(r"[0-9a-f]{40}")
_LONE_IDENTIFIER = re.compile(r"(?=.*[\d@])[^\s/:]+")
_SUMMARY = re.compile(r"(grand )?totals?\b|(count|number) of\b|end of\b", re.IGNORECASE)


def is_points_row(cells: list[str]) -> bool:
    return folded(next(filter(str.strip, cells), "")) in _POINTS and "@" not in "".join(cells)


def is_furniture(cells: list[str], columns: Columns) -> bool:
    """Rows such as Manual Posting, Points Possible and Date, which gradebooks put under the header."""
    return all(folded(cells[place]) in _LABELS or not cells[place].strip() for place in columns.values())


def person_in(cells: list[str], columns: Columns, line: int) -> Person | None:
    """Nobody, if the row has nothing to identify a person by."""
    values = {field: tidy(cells[place]) for field, place in columns.items()}
    if _is_remark(cells, values):
        return None
    for value in values.values():
        if len(value) > LONGEST_VALUE:
            message = _("%(text)s is longer than %(limit)s characters.")
            raise RowError(message % {"text": quoted(value), "limit": LONGEST_VALUE})
    keys = {field: "" if values.get(field, "").lower() in _NOTHING else values.get(field, "") for field in KEYS}
    email, name_beside = _address(keys["email"])
    student_id, login, lms_id = (_identifier(keys[field], KEYS[field]) for field in ("student_id", "login", "lms_id"))
    if not (email or student_id or login or lms_id):
        return None
    name, section, group = _name(values) or name_beside, values.get("section", ""), values.get("group", "")
    group = "" if group.lower() in _NO_GROUP else group  # or all who have none would make one team
    return Person(email or as_address(login), name, student_id, login, lms_id, section, group, line)


def is_test_student(person: Person) -> bool:
    """The accounts through which teachers see Canvas and Blackboard as students do."""
    if person.lms_id and not person.student_id and not person.email:
        return bool(_TEST_STUDENT_LOGIN.fullmatch(person.login)) or name_words(person.name) == {"test", "student"}
    return person.login.endswith("_previewuser")


def _is_remark(cells: list[str], values: dict[str, str]) -> bool:
    """A heading between sections, or a footer, whose words happen to stand in a column of ids or addresses."""
    filled = [text for cell in cells if (text := tidy(cell))]
    if len(filled) == 1 < len(values):
        return not (_LONE_IDENTIFIER.fullmatch(filled[0]) or values.get("email", "").endswith(">"))
    return len(filled) <= 2 and "@" not in "".join(filled) and bool(_SUMMARY.match("".join(filled[:1])))


def _address(text: str) -> tuple[str, str]:
    """The first address in a cell, with any name beside it."""
    if address := as_address(text):
        return address, ""
    email, name = next(addresses_in(text), ("", ""))
    if name and not text.rstrip(",;").endswith((">", ")")) and text.count("@") == 1:  # "ada okoro@uni.example"
        raise RowError(_("%(text)s is not an email address.") % {"text": quoted(text)})
    return email, name


def _identifier(text: str, label: str) -> str:
    if _ROUNDED.fullmatch(text):
        message = _("a spreadsheet has rounded the %(kind)s to %(value)s. Export again, and do not save it in Excel.")
        raise RowError(message % {"kind": label, "value": text})
    return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", _SHIELD.sub("", text).strip())


def _name(values: dict[str, str]) -> str:
    first, last, whole = (values.get(field, "") for field in ("first_name", "last_name", "name"))
    if whole and not (first and last):
        if name_words(first or last) <= name_words(whole) and (" " in whole or "," in whole or not (first or last)):
            return in_speaking_order(whole)
        first, last = first or whole, last or whole
    return f"{first} {last}"[:LONGEST_NAME].strip()
