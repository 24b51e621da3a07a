"""Writing CSV and workbooks that are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal

import xlsxwriter

type Cell = str | int | float | Decimal | None

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
COLUMN_WIDTHS = (12, 40)  # in characters


class Verbatim(str):
    """An id that another program must find as it is. Whoever makes one has seen to it that it is harmless."""


class _Echo:
    """A file that hands each line back, so that nothing is buffered."""

    def write(self, line: str) -> str:
        return line


def csv_lines(rows: Iterable[Sequence[Cell]], *, quote_all: bool = False) -> Iterator[str]:
    """One record for each row, with its line ending. Pass numbers as numbers: the text "-2" opens as text."""
    writer = csv.writer(_Echo(), quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    for row in rows:
        yield writer.writerow([_inert(cell) for cell in row])


def unguarded(text: str) -> str:
    """Text as it was before `csv_lines` kept it from running as a formula."""
    return text[1:] if text.startswith("'") and looks_like_formula(text[1:]) else text


def looks_like_formula(text: str) -> bool:
    return text.startswith(("\t", "\r")) or text.lstrip().startswith(FORMULA_STARTS)


def workbook(sheets: Mapping[str, Iterable[Sequence[Cell]]]) -> bytes:
    """An xlsx file. Each sheet's first row is its header. Cells have types, so text needs no guard and keeps zeros."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        bold, text, decimals = map(book.add_format, ({"bold": True}, {"num_format": "@"}, {"num_format": "0.00"}))
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 1)
            widths: dict[int, int] = {}
            for line, row in enumerate(rows):
                for place, cell in enumerate(row):
                    if isinstance(cell, str) and cell:
                        sheet.write_string(line, place, cell, text if line else bold)
                        widths[place] = max(widths.get(place, COLUMN_WIDTHS[0]), len(cell) + 2)
                    elif isinstance(cell, int | float | Decimal):
                        sheet.write_number(line, place, cell, None if isinstance(cell, int) else decimals)
            for place, width in widths.items():
                sheet.set_column(place, place, min(width, COLUMN_WIDTHS[1]))
    return file.getvalue()


def _inert(cell: Cell) -> Cell:
    if isinstance(cell, Decimal):
        return format(cell, "f")  # never 1E+2
    if isinstance(cell, str) and not isinstance(cell, Verbatim) and looks_like_formula(cell):
        return f"'{cell}"
    return cell
