"""Reading named columns from a CSV file or a workbook, as people save them."""

import csv
import io
import json
import re
import subprocess
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from fairmark.confined import TooHard, command_for, output_of
from fairmark.decoding import USUAL, text_and_encoding
from fairmark.language import gettext as _
from fairmark.sheets import xlsx

MAX_MEGABYTES = 250
MAX_ROWS = 2_000_000
CELLS_PER_MEGABYTE = 400_000  # of the size limit; empty cells count, since calamine keeps them all in memory
HEADER_WITHIN_ROWS = 50
ODDNESS_ALLOWED = 0.6  # the default takes a short list of accented names for noise
DELIMITERS = ",;\t|:"  # Moodle offers the colon
ZIP_SIGNATURE = b"PK\x03\x04"
WORKBOOK_SIGNATURES = (ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
TOO_MANY_CELLS = _("the row has more cells than the header. Quote any cell that holds a comma.")

type Rows = Iterator[tuple[int, list[str]]]  # the line on which a row starts, and its cells

csv.field_size_limit(1_000_000)


class SheetError(Exception):
    """A file cannot be used. The message tells the user where and why."""


class NotText(SheetError):
    """It may yet be text, in an alphabet that the user has not named."""


def at_line(file: str, line: int, cause: object) -> str:
    return _("%(file)s, line %(line)s: %(cause)s") % {"file": file, "line": line, "cause": cause}


@dataclass(frozen=True)
class Table:
    name: str
    lines: list[int]  # per row, its line in the file
    columns: dict[str, list[str]]  # trimmed text; an optional column that the file lacks or leaves empty is absent

    def error(self, row: int, cause: str) -> SheetError:
        return SheetError(at_line(self.name, self.lines[row], cause))


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """The rows under the first header that has the required columns. Other columns and empty rows are left out."""
    name, data, missing = path.name, file_bytes(path, MAX_MEGABYTES), list(required)
    check_size(name, len(data), MAX_MEGABYTES)
    readings = worksheets(name, data, MAX_MEGABYTES) if is_workbook(data) else splittings(name, decoded(name, data)[0])
    for _title, rows in readings:
        for _line, cells in _first_rows(rows):
            header = [re.sub(r"[\s_-]+", "_", cell.strip().casefold()) for cell in cells]
            missing = min(missing, [column for column in required if column not in header], key=len)
            if not missing:
                return _table(name, header, required, optional, rows)
    raise SheetError(
        _("%(file)s has no column named %(missing)s. It needs a header row with %(required)s.")
        % {"file": name, "missing": _(" or ").join(missing), "required": ", ".join(required)}
    )


def file_bytes(path: Path, megabytes: int) -> bytes:
    """Enough of a file to tell that it is past the limit."""
    try:
        with path.open("rb") as file:
            return file.read(megabytes * 10**6 + 1)
    except OSError as error:
        raise SheetError(_("%(file)s cannot be read: %(cause)s.") % {"file": path, "cause": error.strerror}) from error


def is_workbook(data: bytes) -> bool:
    return data.startswith(WORKBOOK_SIGNATURES)


def worksheets(name: str, data: bytes, megabytes: int) -> list[tuple[str, Rows]]:
    """Each with its title."""
    try:
        sheets = _read_in_a_child(name, data, megabytes)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        message = _("%(file)s cannot be opened as a workbook (%(cause)s). Save it as xlsx or CSV.")
        raise SheetError(message % {"file": name, "cause": error}) from error
    return [(title, enumerate(rows, 1)) for title, rows in sheets]


def decoded(name: str, data: bytes, encoding: str = "") -> tuple[str, str]:
    """The text, and the encoding in which it was read."""
    found = text_and_encoding(data, [encoding] if encoding else USUAL, oddness=ODDNESS_ALLOWED)
    if found is None:
        message = _(
            "%(file)s is neither text nor a workbook, or is in another alphabet. Save it as CSV in UTF-8, or as xlsx."
        )
        raise NotText(message % {"file": name})
    return found


def splittings(name: str, text: str) -> Iterator[tuple[str, Rows]]:
    """The text split by each delimiter, as if each were an untitled worksheet. The right one reveals the header."""
    return (("", _delimited_rows(name, text, delimiter)) for delimiter in DELIMITERS)


def check_size(name: str, size: int, megabytes: int) -> None:
    if size > megabytes * 10**6:
        message = _("%(file)s holds more than %(limit)s MB, which is the limit.")
        raise SheetError(message % {"file": name, "limit": megabytes})


def too_many_rows(name: str, limit: int) -> SheetError:
    message = _("%(file)s has more than %(limit)s rows, which is the limit.")
    return SheetError(message % {"file": name, "limit": f"{limit:,}"})


def _first_rows(rows: Rows) -> Rows:
    with suppress(SheetError):  # quotes look misplaced when the delimiter is the wrong one
        yield from islice(rows, HEADER_WITHIN_ROWS)


def _delimited_rows(name: str, text: str, delimiter: str) -> Rows:
    # Strict, since a quote that is never closed would otherwise swallow the rows after it.
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = _("a quoted cell is not closed properly, or is too long (%(cause)s).") % {"cause": error}
        raise SheetError(at_line(name, line, cause)) from error


def _read_in_a_child(name: str, data: bytes, megabytes: int) -> list[tuple[str, list[list[str]]]]:
    if data.startswith(ZIP_SIGNATURE):
        data = _as_displayed(name, data, megabytes)
    command, sheets = command_for("fairmark.sheets.workbook_child", str(megabytes)), None
    with suppress(TooHard, subprocess.TimeoutExpired):
        sheets = json.loads(output_of(command, data, timeout=2 * megabytes))
    if sheets is None:
        message = _("%(file)s unfolds to more than %(limit)s MB, which is the limit. Save its table as CSV.")
        raise SheetError(message % {"file": name, "limit": megabytes})
    if isinstance(sheets, str):
        raise ValueError(sheets)
    return list(sheets)


def _as_displayed(name: str, data: bytes, megabytes: int) -> bytes:
    rewritten = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(rewritten, "w") as target:
        check_size(name, sum(part.file_size for part in source.infolist()), megabytes)
        parts = {part: source.read(part) for part in source.namelist()}
        widths = xlsx.padded_widths(parts.get("xl/styles.xml", b""))
        for part, xml in parts.items():
            if xlsx.cells_spanned(xml) > megabytes * CELLS_PER_MEGABYTE:
                message = _("%(file)s has a cell far outside its table. Delete that, or save the table as CSV.")
                raise SheetError(message % {"file": name})
            target.writestr(part, xlsx.with_leading_zeros(xlsx.with_errors_as_text(xml), widths))
    return rewritten.getvalue()


def _table(name: str, header: list[str], required: Sequence[str], optional: Sequence[str], rows: Rows) -> Table:
    places = {column: header.index(column) for column in (*required, *optional) if column in header}
    for column in places:
        if header.count(column) > 1:
            message = _("%(file)s has two columns named %(column)s. Remove or rename one.")
            raise SheetError(message % {"file": name, "column": column})
    named = max(place for place, title in enumerate(header) if title) + 1
    table = Table(name, [], {column: [] for column in places})
    fill = [(table.columns[column].append, place) for column, place in places.items()]
    for line, cells in rows:
        if not "".join(cells).strip():
            continue
        table.lines.append(line)
        if len(table.lines) > MAX_ROWS:
            raise too_many_rows(name, MAX_ROWS)
        if len(cells) != named:
            # An untitled last column may hold notes, but bare digits there are the rest of a number such as 7,5.
            if "".join(cells[len(header) :]).strip() or "".join(cells[named:]).strip().isdecimal():
                raise table.error(-1, TOO_MANY_CELLS)
            if lacking := [column for column in required if places[column] >= len(cells)]:
                cause = _("the row ends before its %(column)s. To leave that empty, add a separator.")
                raise table.error(-1, cause % {"column": lacking[0]})
            cells += [""] * (len(header) - len(cells))
        for append, place in fill:
            append(cells[place].strip())
    for column in optional:
        if not any(table.columns.get(column, ())):
            table.columns.pop(column, None)
    return table
