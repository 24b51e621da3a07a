import re
from decimal import Decimal

from django.utils.translation import gettext_lazy as _

from fairmark.common.numbers import exact
from fairmark.lms.formats.base import Format, Item, Key

HEADER = re.compile(r"(.*?) ?(?:\[([^\[\]]*)\])? ?\|([0-9]+)")
POINTS = re.compile(r": ([0-9]+(?:\.[0-9]+)?) ")


class Blackboard(Format):
    name, label = "blackboard", "Blackboard"
    keys = (
        Key("username", _("username"), "Username", "lms_login"),
        Key("email", _("email address, as the username"), "Username", "email", is_guess=True),
        Key("id", _("student ID, as the username"), "Username", "student_id", is_guess=True),
    )
    example = "Essay 1 [Total Pts: 20 Score] |410233"
    steps = _("In Blackboard's gradebook choose Upload (in an Original course, Work Offline and then Upload).")
    without_id = _(
        "With no column id, Blackboard makes a new column. In an Original course it is text, and in no total."
    )
    reserved = ("Last Name", "First Name", "Student ID", "Last Access", "Availability")
    quotes_all = True

    def read(self, written: str) -> Item:
        if re.fullmatch("[0-9]+", written):
            return Item("", written)
        found = HEADER.fullmatch(written)
        if not found:
            return Item(written)
        takes_points = not (found[2] or "").endswith(("Percentage", "Letter", "Text", "Incomplete"))
        points = POINTS.search(found[2] or "")
        return Item(
            found[1],
            found[3],
            Decimal(points[1]) if points else None,
            states_points=bool(found[2]),
            takes_points=takes_points,
        )

    def usable(self, title: str) -> str:
        return title.replace("|", "/")  # what follows a bar is a column's id

    def header(self, item: Item) -> str:
        if not (item.id and item.points):
            return item.title
        return f"{item.title} [Total Pts: {exact(item.points)} Score] |{item.id}"
