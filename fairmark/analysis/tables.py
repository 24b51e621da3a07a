"""Tables of figures as text."""

import math
from collections.abc import Sequence


def figure(value: float, spec: str = ".2f") -> str:
    return "-" if math.isnan(value) else format(value, spec)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header; the first column names a row and the others hold figures."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *(cell.rjust(width) for cell, width in zip(cells, widths, strict=True))])
        for name, *cells in rows
    )
