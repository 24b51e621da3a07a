"""Reads a workbook from standard input, and writes its sheets as JSON, or what is wrong, or null if it is too much.

A process of its own, since a few hundred bytes can describe gigabytes of cells, and calamine aborts without memory.
"""

import io
import json
import sys

from python_calamine import CalamineWorkbook

from fairmark.confined import confine

BASE_MEGABYTES = 300
MEMORY_PER_MEGABYTE = 20  # of the size limit, which also allows a second of the processor for each


def sheets_of(data: bytes, most_characters: int) -> list[tuple[str, list[list[str]]]]:
    workbook, sheets = CalamineWorkbook.from_filelike(io.BytesIO(data)), []
    for title in workbook.sheet_names:
        cells = workbook.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)
        rows = [[_text(cell) for cell in row] for row in cells]
        most_characters -= sum(len(row) + sum(map(len, row)) for row in rows)  # as long as it would be as CSV
        if most_characters < 0:
            raise MemoryError
        sheets.append((title, rows))
    return sheets


def _text(cell: object) -> str:
    # A workbook stores the id 1042 as the float 1042.0.
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def main(megabytes: int) -> None:
    confine(seconds=megabytes, memory_bytes=(BASE_MEGABYTES + MEMORY_PER_MEGABYTE * megabytes) * 10**6)
    try:
        answer = json.dumps(sheets_of(sys.stdin.buffer.read(), megabytes * 10**6), ensure_ascii=False)
    except MemoryError:
        answer = json.dumps(None)
    except BaseException as error:  # a panic in calamine is no Exception
        answer = json.dumps(str(error))
    sys.stdout.buffer.write(answer.encode())


if __name__ == "__main__":
    main(int(sys.argv[1]))
