"""How grades are stored and shown."""

from decimal import ROUND_HALF_UP, Decimal
from typing import TypedDict, overload

from fairmark.common.errors import Invalid
from fairmark.language import gettext as _

MAX_SCALE = 1000
STORED_PLACES = 9  # far below what is shown, so that a grade is in effect rounded once
_STORED_STEP = Decimal(10) ** -STORED_PLACES
_SHOWN_STEP = Decimal("0.01")


class _Digits(TypedDict):
    max_digits: int
    decimal_places: int


GRADE = _Digits(max_digits=STORED_PLACES + 4, decimal_places=STORED_PLACES)  # for a model's DecimalField


def stored(value: Decimal | float) -> Decimal:
    return Decimal(value).quantize(_STORED_STEP, ROUND_HALF_UP)


@overload
def rounded(value: Decimal) -> Decimal: ...
@overload
def rounded(value: None) -> None: ...
def rounded(value: Decimal | None) -> Decimal | None:
    """The value for screens and exports: two places, with halves going up."""
    # Adding zero turns -0.00 into 0.00.
    return None if value is None else stored(value).quantize(_SHOWN_STEP, ROUND_HALF_UP) + 0


def exact(value: Decimal) -> str:
    """The value as someone typed it: no rounding, and no trailing zeros."""
    return f"{value.normalize():f}"


def on_scale(value: Decimal, top: Decimal, *, field: str | None = None) -> Decimal:
    """Return a grade that someone gave, ready to store, or refuse it."""
    if not (value.is_finite() and 0 <= value <= top):
        raise Invalid(_("Give a grade from 0 to %(top)s.") % {"top": exact(top)}, field=field)
    return stored(value) + 0
