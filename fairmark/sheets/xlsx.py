"""Mending the XML of a workbook where calamine would read something other than what a spreadsheet shows."""

import re

# As scripts write them. A formula whose value is empty text has t="str".
UNCOMPUTED = re.compile(rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
WHOLE_NUMBER = re.compile(rb'<c r="(\w+)" s="(\d+)"(?: t="n")?><v>(\d+)</v></c>')
FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,7})(\d{1,12})"[^<>/]*>')


def with_errors_as_text(xml: bytes) -> bytes:
    """Calamine reads a cell such as #DIV/0!, or an uncomputed formula, as empty, as if left out on purpose."""
    marked = re.sub(rb'(<(?:\w+:)?c [^<>]*\bt=)"e"', rb'\1"str"', xml)
    return UNCOMPUTED.sub(rb'<c r="\1" t="str"><v>#formula without a value</v></c>', marked)


def padded_widths(styles: bytes) -> dict[bytes, int]:
    """The cell styles whose number format is one such as 0000000, each with its count of digits."""
    formats = dict(re.findall(rb'<numFmt numFmtId="(\d+)" formatCode="(0{2,30})"', styles))
    cell_styles = styles.partition(b"<cellXfs")[2].partition(b"</cellXfs>")[0]
    used = re.findall(rb'<xf\b(?:[^<>]*?\bnumFmtId="(\d+)")?', cell_styles)
    return {b"%d" % style: len(formats[number]) for style, number in enumerate(used) if number in formats}


def with_leading_zeros(xml: bytes, widths: dict[bytes, int]) -> bytes:
    """Registrars store the id 0041207 as the number 41207, in a format that shows the zeros."""

    def padded(cell: re.Match[bytes]) -> bytes:
        place, style, digits = cell.groups()
        return b'<c r="%b" t="str"><v>%b</v></c>' % (place, digits.zfill(widths[style])) if style in widths else cell[0]

    return WHOLE_NUMBER.sub(padded, xml) if widths else xml


def cells_spanned(xml: bytes) -> int:
    """The size of the rectangle from A1 that holds every filled cell."""
    rows, columns = 0, set()
    for cell in FILLED_CELL.finditer(xml):
        rows = max(rows, int(cell[2]))
        columns.add(cell[1])
    numbers = (sum((letter - 64) * 26**power for power, letter in enumerate(reversed(name))) for name in columns)
    return rows * max(numbers, default=0)
