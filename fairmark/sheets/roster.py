"""Reading a class list, whichever system or person made it. The format is told from the content."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from fairmark.language import gettext as _
from fairmark.sheets.code_pages import CODE_PAGES
from fairmark.sheets.reading import (
    TOO_MANY_CELLS,
    Rows,
    SheetError,
    at_line,
    check_size,
    decoded,
    is_workbook,
    splittings,
    too_many_rows,
    worksheets,
)
from fairmark.sheets.roster_addresses import listed_people
from fairmark.sheets.roster_columns import Columns, folded, not_student_values
from fairmark.sheets.roster_layout import MAX_COLUMNS, Layout, layout_of
from fairmark.sheets.roster_people import KEYS, MAX_PEOPLE, Person, RowError, each_once, quoted, tidy
from fairmark.sheets.roster_rows import is_furniture, is_test_student, person_in
from fairmark.sheets.web_tables import web_tables

MAX_MEGABYTES = 30
MAX_ROWS = 2 * MAX_PEOPLE  # with those that name nobody
_DOCUMENT = re.compile(r"\s*(%PDF|\{\\rtf|<(!doctype|html|table|\?xml|meta|head|style)\b)", re.IGNORECASE)


@dataclass
class Outline:
    """What there is to say of a file apart from its people. All of it can be kept as JSON."""

    source: str
    titles: list[str] = field(default_factory=list)  # none for a list of addresses
    examples: list[str] = field(default_factory=list)  # of what stands under each title
    columns: Columns = field(default_factory=dict)  # as they were recognised
    sheet: str = ""
    sheets: list[str] = field(default_factory=list)  # the worksheets that could be a class list
    notes: list[str] = field(default_factory=list)
    code_page: str = ""  # in which it was read, or "unknown" if it could not be; empty for Unicode

    @property
    def code_pages(self) -> dict[str, str]:
        """Those that it may be in, with their names."""
        return CODE_PAGES if self.code_page else {}


@dataclass
class Roster(Outline):
    """A file that has been opened. `people` reads it, once, and adds to the notes."""

    layout: Layout | None = None  # of its table
    text: str = ""  # or else its list of addresses

    def people(self, columns: Columns | None = None) -> list[Person]:
        """With `columns` in place of those that were recognised."""
        if self.layout is None:
            rows = listed_people(self.source, self.text)
        else:
            rows = self._table_people(self.layout, self.columns if columns is None else columns)
        if not (people := each_once(self.source, rows)):
            raise SheetError(_("%(file)s lists nobody.") % {"file": self.source})
        return people

    def _table_people(self, layout: Layout, columns: Columns) -> Iterator[Person]:
        if not KEYS.keys() & columns.keys():
            raise self._lacks_identifiers()
        for line, cells in layout.above:
            if "@" in "".join(cells) or not any(layout.titles):
                self._note(_("Line %(line)s was left out, as it is above the table: %(row)s."), line, cells)
        marks, width, has_begun = not_student_values(layout.titles), len(layout.titles), False
        filled = ((line, cells) for line, cells in layout.rows if "".join(cells).strip())
        for count, (line, cells) in enumerate(filled, 1):
            if count > MAX_ROWS:
                raise too_many_rows(self.source, MAX_ROWS)
            try:
                if "".join(cells[width:]).strip():
                    raise RowError(TOO_MANY_CELLS)
                cells = cells + [""] * (max([*columns.values(), *marks]) + 1 - len(cells))
                if is_furniture(cells, columns) or all(tidy(cells[at]) == layout.titles[at] for at in columns.values()):
                    continue
                person = person_in(cells, columns, line)
            except RowError as error:
                raise SheetError(at_line(self.source, line, error)) from None
            if person is None:
                if has_begun or "lms_id" not in columns:  # Canvas translates "Points Possible"
                    note = _("Line %(line)s was left out, as it has no address, ID or username: %(row)s.")
                    self._note(note, line, cells)
            elif not is_test_student(person):
                has_begun = True
                said = [f"{layout.titles[at]}: {tidy(cells[at])}" for at in marks if folded(cells[at]) in marks[at]]
                yield replace(person, not_a_student=said[0]) if said else person

    def _note(self, note: str, line: int, cells: list[str]) -> None:
        self.notes.append(note % {"line": line, "row": quoted(tidy(" ".join(cells)))})

    def _lacks_identifiers(self) -> SheetError:
        lack = _(
            "%(file)s has no column that is known to hold addresses, student IDs or usernames, and people "
            "are never matched by name."
        ) % {"file": self.source}
        titles = _("Its column titles are %(titles)s.") % {"titles": quoted(", ".join(self.titles))}
        return SheetError(f"{lack} {titles if any(self.titles) else _('Its columns have no titles.')}")


def open_roster(source: str, data: bytes, sheet: str = "", code_page: str = "") -> Roster:
    """The `sheet` that is asked for, or else the one that looks most like a class list."""
    check_size(source, len(data), MAX_MEGABYTES)
    if is_workbook(data):
        return _from_sheets(source, worksheets(source, data, MAX_MEGABYTES), sheet)
    text, encoding = decoded(source, data, code_page if code_page in CODE_PAGES else "")
    tables = web_tables(text)
    roster = _from_sheets(source, tables, sheet) if tables else _from_text(source, text)
    if encoding in CODE_PAGES:
        roster.code_page = encoding
        if encoding != code_page:
            note = _("The file does not name its alphabet. It was read as %(alphabet)s, so check the names.")
            roster.notes.append(note % {"alphabet": CODE_PAGES[encoding]})
    return roster


def _from_sheets(source: str, sheets: Iterable[tuple[str, Rows]], wanted: str) -> Roster:
    found = _layouts(sheets)
    best = max((one for one in found if wanted in ("", one.sheet)), key=lambda one: one.fit, default=None)
    if best is None:
        if wanted:
            message = _("%(file)s has no sheet named %(sheet)s with a table on it.")
        else:
            message = _("%(file)s has no sheet with a class list. Give each column a title, such as Email.")
        raise SheetError(message % {"file": source, "sheet": quoted(tidy(wanted))})
    roster = _from_table(source, best)
    roster.sheet, roster.sheets = best.sheet, [one.sheet for one in found]
    if others := [quoted(one.sheet) for one in found if one is not best and KEYS.keys() & one.columns.keys()]:
        note = _("Only the sheet %(sheet)s was read, and not %(others)s.")
        roster.notes.append(note % {"sheet": quoted(best.sheet), "others": ", ".join(others)})
    return roster


def _from_text(source: str, text: str) -> Roster:
    if _DOCUMENT.match(text):
        raise SheetError(_("%(file)s is a document or a web page. Save its table as xlsx or CSV.") % {"file": source})
    best = max(_layouts(splittings(source, text)), key=lambda one: one.fit, default=None)
    if best is None or (best.fit[0] == 0 and "@" in text):
        return Roster(source, text=text)
    if best.columns.keys() == {"email"} and len(best.titles) == 1:  # a list with a heading, maybe many to a line
        return Roster(source, text="\n" * best.line + "\n".join(text.splitlines()[best.line :]))
    return _from_table(source, best)


def _layouts(sheets: Iterable[tuple[str, Rows]]) -> list[Layout]:
    return [layout for title, rows in sheets if (layout := layout_of(tidy(title), rows))]


def _from_table(source: str, layout: Layout) -> Roster:
    titles, notes = layout.titles, [layout.note] if layout.note else []
    if len(titles) > MAX_COLUMNS:
        message = _("%(file)s has more than %(limit)s columns, which is the limit.")
        raise SheetError(message % {"file": source, "limit": f"{MAX_COLUMNS:,}"})
    for title in (titles[place] for place in layout.columns.values()):
        if title and titles.count(title) > 1:
            notes.append(_("Two columns are called %(title)s. The first was read.") % {"title": quoted(title)})
    return Roster(source, titles, layout.examples(), layout.columns, notes=notes, layout=layout)


def pasted(text: str) -> bytes:
    """Text as a file. The byte-order mark leaves no doubt about its encoding."""
    return text.encode("utf-8-sig", "replace")
