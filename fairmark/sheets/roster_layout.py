"""Finding the table in a roster: its worksheet or delimiter, its header and its columns."""

import re
from collections import ChainMap
from dataclasses import dataclass
from itertools import chain, islice

from fairmark.language import gettext as _
from fairmark.sheets.reading import HEADER_WITHIN_ROWS, Rows, SheetError
from fairmark.sheets.roster_columns import Columns, folded, recognised, with_canvas_id
from fairmark.sheets.roster_people import KEYS, as_address, quoted, tidy
from fairmark.sheets.roster_rows import is_points_row

MAX_COLUMNS = 2_000
_SOMEONE_ELSE = re.compile("advis|parent|guardian|tutor|teacher|instructor|supervis|emergency", re.IGNORECASE)
_AN_ID = re.compile(r"\S{0,20}\d{3}\S{0,20}")
type Head = list[tuple[int, list[str]]]  # the first rows that are not empty, each with its line


@dataclass(frozen=True)
class Layout:
    sheet: str
    titles: list[str]  # empty strings, if the file has no header
    columns: Columns
    fit: tuple[int, int]  # how sure it is that this is the table; the best reading of a file wins
    above: Head
    sample: Head  # the first rows under the header
    rest: Rows
    note: str = ""
    line: int = 0  # of a header that was recognised

    @property
    def rows(self) -> Rows:
        return chain(self.sample, self.rest)

    def examples(self) -> list[str]:
        """The start of the first value under each title."""
        filled = ({place: cell for place, cell in enumerate(cells) if cell.strip()} for _line, cells in self.sample)
        first = ChainMap(*filled)
        return [tidy(first.get(place, "")[:100]) for place in range(len(self.titles))]


def layout_of(sheet: str, rows: Rows) -> Layout | None:
    """None for an empty sheet, and for addresses that do not stand in a column of their own."""
    head: Head = []
    try:
        for line, cells in islice(rows, HEADER_WITHIN_ROWS):
            if "".join(cells).strip():
                head.append((line, cells))
    except SheetError as error:  # it counts only if a header shows that this delimiter is the right one
        return _under_known_titles(sheet, head, _failing(error))
    return _under_known_titles(sheet, head, rows) or _by_content(sheet, head, rows)


def _failing(error: SheetError) -> Rows:
    yield from ()
    raise error


def _under_known_titles(sheet: str, head: Head, rest: Rows) -> Layout | None:
    found = [recognised([tidy(cell) for cell in cells[:MAX_COLUMNS]]) for _line, cells in head]
    if not any(found):
        return None
    at = max(range(len(head)), key=lambda index: (len(found[index]), bool(KEYS.keys() & found[index].keys())))
    titles, columns, sample = [tidy(cell) for cell in head[at][1]], found[at], head[at + 1 :]
    if len(columns) == 1 and any("@" in "".join(cells) for _line, cells in head[: at + 1]):
        return None  # a word in a list of people, and not a header
    if len(columns) == 1 < len(titles) and sample and all(len(cells) == 1 for _line, cells in sample):
        return None  # a title such as "Section: 01", split by the wrong delimiter
    for _line, cells in sample[:3]:
        if is_points_row(cells):  # what has points is an assignment, even one called "Group"
            if folded(cells[0]) == "pointspossible":
                columns = with_canvas_id(columns, titles)
            scored = {place for place, cell in enumerate(cells) if cell.strip()[:1].isdigit()}
            columns = {field: place for field, place in columns.items() if place not in scored}
    note = ""
    place = None if "email" in columns else _own_addresses(titles, sample)
    if place is not None and place not in (columns.get(key) for key in KEYS):
        columns = {field: other for field, other in columns.items() if other != place} | {"email": place}
        note = _("The addresses were taken from column %(number)s.") % {"number": place + 1}
    is_whole = all(len(cells) <= len(titles) for _line, cells in sample)
    return Layout(sheet, titles, columns, (len(columns) + 1, is_whole), head[:at], sample, rest, note, head[at][0])


def _by_content(sheet: str, head: Head, rest: Rows) -> Layout | None:
    if not head:
        return None
    width = max(len(cells) for _line, cells in head)
    with_address = [index for index, (_line, cells) in enumerate(head) if "@" in "".join(cells)]
    if not with_address:
        at = next(index for index, (_line, cells) in enumerate(head) if len(cells) == width)
        titles = [tidy(cell) for cell in head[at][1]]
        if any(map(_AN_ID.fullmatch, titles)):  # the first person, and not a header
            return Layout(sheet, [""] * width, {}, (0, width), head[:at], head[at:], rest)
        note = _("Line %(line)s was taken for the column titles: %(titles)s.")
        note %= {"line": head[at][0], "titles": quoted(", ".join(titles))}
        return Layout(sheet, titles, {}, (0, width), head[:at], head[at + 1 :], rest, note)
    start, place = with_address[0], _address_column(head)
    if place is None or (width == 1 and not sheet) or any(len(cells) != width for _line, cells in head[start:]):
        return None
    before = head[start - 1][1] if start else []
    if len(before) == width > 1 and all(map(folded, before)) and "." not in before[place]:
        titles, above = [tidy(cell) for cell in before], head[: start - 1]
    else:
        titles, above = [""] * width, head[:start]
    columns = _guessed(head[start:], width, place)
    note = _("No column title was recognised, so the columns were told by what they hold.")
    return Layout(sheet, titles, columns, (1, width), above, head[start:], rest, note if len(columns) > 1 else "")


def _address_column(head: Head) -> int | None:
    """The column of addresses, if there is just one."""
    places = {place for _line, cells in head for place, cell in enumerate(cells[:MAX_COLUMNS]) if "@" in cell}
    bare = {place for _line, cells in head for place in places if place < len(cells) and as_address(tidy(cells[place]))}
    return places.pop() if len(places) == 1 and bare else None


def _own_addresses(titles: list[str], sample: Head) -> int | None:
    """The column of addresses, unless they are those of advisers or parents."""
    place = _address_column(sample)
    if place is None or place >= len(titles) or _SOMEONE_ELSE.search(titles[place]):
        return None
    return place


def _guessed(head: Head, width: int, email: int) -> Columns:
    values = {place: [cells[place].strip() for _line, cells in head] for place in range(min(width, MAX_COLUMNS))}
    others = {place: filled for place, cells in values.items() if place != email and (filled := [*filter(None, cells)])}
    ids = [place for place, cells in others.items() if all(cell.isdecimal() and len(cell) > 3 for cell in cells)]
    names = [place for place, cells in others.items() if not any(map(str.isdigit, "".join(cells)))]
    names = [place for place in names if others[place][0].lower() not in ("to", "cc", "bcc", "mailto")]
    columns = {"email": email}
    if ids and len(set(others[ids[0]])) == len(others[ids[0]]):
        columns["student_id"] = ids[0]
    if names and (names[0] + 1 not in names or all(" " in cell for cell in others[names[0]])):
        columns["name"] = names[0]
    elif names:
        columns |= {"first_name": names[0], "last_name": names[1]}
    return columns
