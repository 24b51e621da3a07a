"""Which column of the LMS each assignment's grades go to."""

from collections.abc import Mapping
from dataclasses import replace
from uuid import UUID

from django.utils.translation import gettext as _

from fairmark.courses.models import Course
from fairmark.grading.gradebook import claim_title
from fairmark.lms.formats.base import Format, Item
from fairmark.lms.models import Column
from fairmark.sheets.writing import FORMULA_STARTS


def saved_columns(course: Course, lms: Format) -> dict[UUID, Column]:
    return {one.assignment_id: one for one in Column.objects.filter(assignment__course=course, lms=lms.name)}


def items_of(course: Course, lms: Format, columns: Mapping[UUID, Column]) -> dict[UUID, Item]:
    """By assignment. All of the course's are named together, so each has one header whichever file it is in."""
    titles = dict(course.assignments.values_list("pk", "title"))
    given = {pk: lms.read(column.header) for pk, column in columns.items()}
    taken = {header.casefold() for header in (*lms.reserved, *(key.header for key in lms.keys))}
    items = {}
    # A title that the instructor gave has first claim.
    for pk in sorted(titles, key=lambda pk: not (pk in given and given[pk].title)):
        item = given.get(pk, Item(""))
        title = lms.usable(_plain(item.title or titles[pk]))
        points = columns[pk].points if pk in columns else None
        items[pk] = replace(item, title=title if item.id else claim_title(title, taken), points=points or item.points)
    return items


def _plain(title: str) -> str:
    """On one line, and with no start that would need the formula guard, whose apostrophe the LMS would keep."""
    return " ".join(title.split()).lstrip("".join(FORMULA_STARTS) + " ") or _("Assignment")
