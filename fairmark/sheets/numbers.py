"""Numbers in a table's cells."""

import math
import re

from fairmark.language import gettext as _
from fairmark.sheets.reading import Table

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
PLAIN_SIGNS = str.maketrans("−－．，", "--.,")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def numbers(table: Table, column: str, bottom: float = -math.inf, top: float = math.inf) -> list[float]:
    """A column's values, with a decimal point or comma; NaN for an empty cell, and throughout for an absent column."""
    if column not in table.columns:
        return [math.nan] * len(table.lines)
    cells = table.columns[column]
    values = {"": math.nan}
    for row, cell in enumerate(cells):
        if cell not in values:
            try:
                values[cell] = _number(column, cell, bottom, top)
            except ValueError as cause:
                raise table.error(row, str(cause)) from None
    return [values[cell] for cell in cells]


def _number(column: str, cell: str, bottom: float, top: float) -> float:
    plain, said = cell.translate(PLAIN_SIGNS), {"column": column, "cell": repr(cell[:40])}
    if not NUMBER.fullmatch(plain) or math.isinf(value := float(plain.replace(",", "."))):
        raise ValueError(_("the %(column)s %(cell)s is not a number.") % said)
    if THOUSANDS.fullmatch(plain) and bottom <= value * 1000 <= top:
        cause = _("the %(column)s %(cell)s could be %(small)s or %(large)s. Write it without the comma.")
        raise ValueError(cause % (said | {"small": f"{value:g}", "large": f"{value * 1000:g}"}))
    if not bottom <= value <= top:
        cause = _("the %(column)s %(cell)s is off the scale, which is %(bottom)s to %(top)s.")
        raise ValueError(cause % (said | {"bottom": f"{bottom:g}", "top": f"{top:g}"}))
    return value
