import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from django.utils.translation import gettext_lazy as _

from fairmark.common.http import Row
from fairmark.lms.formats.base import Format, Item, Key, Lines

HEADER = re.compile(r"(.*?) (?:Points Grade|Weighted Grade|Scheme Symbol)(?: <(.*)>)?")
POINTS = re.compile(r"MaxPoints:([0-9]+(?:\.[0-9]+)?)(?: |$)")


class D2L(Format):
    name, label = "d2l", "D2L"
    keys = (
        Key("id", _("Org Defined ID"), "OrgDefinedId", "student_id"),
        Key("username", _("username"), "Username", "lms_login"),
        Key("email", _("email address, as the username"), "Username", "email", is_guess=True),
    )
    example = "Essay 1 Points Grade <Numeric MaxPoints:20>"
    steps = _("In Brightspace, open Grades and choose Import. Each column needs a numeric grade item of the same name.")

    def read(self, written: str) -> Item:
        found = HEADER.fullmatch(written)
        if not found:
            return Item(written)
        points = POINTS.search(found[2] or "")
        return Item(found[1], points=Decimal(points[1]) if points else None, states_points=bool(found[2]))

    def header(self, item: Item) -> str:
        return f"{item.title} Points Grade"

    def rows(self, key: Key, items: Sequence[Item], lines: Lines) -> Iterator[Row]:
        yield key.header, *map(self.header, items), "End-of-Line Indicator"
        for _student, ids, cells in lines:
            # The first # keeps a spreadsheet from dropping an id's zeros.
            yield *(f"#{one}" for one in ids), *cells, "#"
