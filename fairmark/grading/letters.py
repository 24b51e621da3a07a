"""Letter grades, by thresholds on the final grade."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid
from fairmark.common.numbers import exact, rounded

MAX_LETTERS = 30
MAX_LABEL_CHARACTERS = 20
_SEPARATOR = re.compile(r"[\n;]|,(?!\d)")  # a comma before a digit is a decimal one
_PAIR = re.compile(r"(?P<label>.*?[^\s:=>≥])[\s:=>≥]+(?P<least>\d{1,4}(?:[.,]\d{1,2})?)\s*(?P<percent>%)?")


class Threshold(NamedTuple):
    least: Decimal
    label: str


def letter_for(final_grade: Decimal | None, thresholds: Sequence[Threshold]) -> str:
    """Judged on the grade as shown: a student who sees 8.00 has reached 8. `thresholds` has the highest first."""
    shown = rounded(final_grade)
    return "" if shown is None else next((label for least, label in thresholds if shown >= least), "")


def thresholds_written(thresholds: Sequence[Threshold]) -> str:
    return ", ".join(f"{label} {exact(least)}" for least, label in thresholds)


def read_thresholds(text: str, top: Decimal) -> list[Threshold]:
    """Read "A 9, B 7.5, F 0", or the same in percent. Return the highest first."""
    thresholds = [_read_one(part.strip(), top) for part in _SEPARATOR.split(text) if part.strip()]
    if len(thresholds) > MAX_LETTERS:
        raise Invalid(_("There can be %(most)s letters at most.") % {"most": MAX_LETTERS})
    grades, labels = {one.least for one in thresholds}, {one.label for one in thresholds}
    if min(len(grades), len(labels)) < len(thresholds):
        raise Invalid(_("Each letter, and each grade, can appear only once."))
    if thresholds and 0 not in grades:
        raise Invalid(_("The lowest letter must start at 0, as in “F 0”, so that everyone gets one."))
    return sorted(thresholds, reverse=True)


def _read_one(part: str, top: Decimal) -> Threshold:
    pair = _PAIR.fullmatch(part) if len(part) < 3 * MAX_LABEL_CHARACTERS else None
    # A number inside the label is a separator that was left out.
    if pair is None or len(pair["label"]) > MAX_LABEL_CHARACTERS or re.search(r"\s\d", pair["label"]):
        raise Invalid(
            _("“%(text)s” is not one letter and the lowest grade that earns it, such as “B+ 8.5”.")
            % {"text": part[:40]}
        )
    least = Decimal(pair["least"].replace(",", "."))
    least = rounded(least * top / 100) if pair["percent"] else least
    if least > top:
        raise Invalid(
            _("“%(text)s” is above the top final grade, %(top)s. Add %% if you mean percent.")
            % {"text": part, "top": exact(top)}
        )
    return Threshold(least, pair["label"])
