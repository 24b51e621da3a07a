"""Levels as an instructor types them, one to a line: "4 Excellent: every step is justified"."""

import re
from decimal import Decimal

from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid
from fairmark.common.numbers import MAX_SCALE, exact
from fairmark.courses.models import Criterion

MAX_LEVELS = 10
MAX_NAME_CHARACTERS = 60
MAX_LEVEL_CHARACTERS = 600
_POINTS = re.compile(r"(\d{1,4}(?:[.,]\d{1,2})?)(?![.,]?\d)(?: ?(?:points?|pts?)(?= *[\t=:|–—-]))?[\s=:|.)–—-]*")
_RANGE = re.compile(r"[\d.,]+\s*(?:[–—-]|to)\s*\d")
_AFTER_NAME = re.compile(r"[:|\t：]| [–—-] ")


def level_rows_from(text: str) -> list[list[str]]:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) == 1 or len(lines) > MAX_LEVELS:
        raise Invalid(_("Give from 2 to %(most)s levels, one to a line.") % {"most": MAX_LEVELS})
    rows = sorted(map(_row, lines), key=lambda row: -Decimal(row[0]))
    if len({row[0] for row in rows}) < len(rows):
        raise Invalid(_("Two levels have the same points."))
    return rows


def levels_as_text(criterion: Criterion) -> str:
    return "\n".join(
        f"{points} {name}: {description}" if description else f"{points} {name}"
        for points, name, description in criterion.level_rows
    )


def _row(line: str) -> list[str]:
    details = {"start": line[:30], "example": _("4 Excellent: every step is justified"), "most": MAX_LEVEL_CHARACTERS}
    if len(line) > MAX_LEVEL_CHARACTERS:
        raise Invalid(_("“%(start)s…” is too long. A level can have %(most)s characters.") % details)
    if _RANGE.match(line):
        raise Invalid(_("“%(start)s” begins with a range. A level has one number of points.") % details)
    found = _POINTS.match(line)
    after_points = line[found.end() :] if found else ""
    name, *description = map(str.strip, _AFTER_NAME.split(after_points, maxsplit=1))
    if not found or not name:
        raise Invalid(_("“%(start)s” needs points and then a name, as in “%(example)s”.") % details)
    if len(name) > MAX_NAME_CHARACTERS:
        raise Invalid(_("“%(start)s…” needs a short name before a colon, as in “%(example)s”.") % details)
    points = Decimal(found[1].replace(",", "."))
    if points > MAX_SCALE:
        raise Invalid(_("A level can have %(most)s points at most.") % {"most": MAX_SCALE})
    return [exact(points), name, "".join(description)]
