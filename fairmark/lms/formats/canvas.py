import re
from collections.abc import Iterator, Sequence

from django.db.models import Case, Expression, F, Q, Value, When
from django.db.models.functions import Coalesce, NullIf
from django.utils.translation import gettext_lazy as _

from fairmark.common.http import Row
from fairmark.lms.formats.base import Format, Item, Key, Lines
from fairmark.sheets.writing import Verbatim

IDENTITY = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
WITH_ID = re.compile(r"(?:(.*) )?\(([0-9]+)\)")
# A header with one of these anywhere in it is passed over in silence, even if it has an id.
TOTALS = re.compile(r"(Current|Final|Override) (Score|Points|Grade)")


class AnyId(Key):
    """The importer tries each in turn. At many institutions the login is the address."""

    def ids(self) -> Sequence[F | Expression]:
        # Canvas reads "12ab" as 12, who is somebody else.
        canvas_id = Case(When(Q((f"{self.field}__regex", r"^[0-9]+\Z")), then=self.field), default=Value(""))
        return canvas_id, F("student_id"), Coalesce(NullIf("lms_login", Value("")), "email")


class Canvas(Format):
    name, label = "canvas", "Canvas"
    keys = (AnyId("any", _("Canvas ID, SIS ID or login"), "ID", "lms_id"),)
    example = "Essay 1 (88101)"
    steps = _("In Canvas, open Grades and choose Import. It shows the changes before it saves them.")
    without_id = _("Canvas looks for a published assignment of this title, and otherwise offers to make one.")
    excused = "EX"
    reserved = (*IDENTITY, "LastName", "FirstName", "Integration ID", "Root Account")

    def read(self, written: str) -> Item:
        if re.fullmatch("[0-9]+", written):
            return Item("", written)
        found = WITH_ID.fullmatch(written)
        return Item(found[1] or "", found[2]) if found else Item(written)

    def usable(self, title: str) -> str:
        # "Essay (2)" would select whichever assignment has the id 2.
        return re.sub(r" \(([0-9]+)\)$", r" [\1]", TOTALS.sub(r"\1-\2", title))

    def header(self, item: Item) -> str:
        return f"{item.title} ({item.id})" if item.id else item.title

    def rows(self, key: Key, items: Sequence[Item], lines: Lines) -> Iterator[Row]:
        yield *IDENTITY, *map(self.header, items)
        yield "Points Possible", None, None, None, None, *(item.points for item in items)
        for student, ids, cells in lines:
            name = " ".join(student.name.split()).replace("Points Possible", "Points-Possible")
            yield name, *map(Verbatim, ids), " ".join(student.section.split()), *cells
