"""What a stretch of a work is called."""

from django.utils.translation import gettext as _

from fairmark.viewer.rendering.types import Block


def one_place(unit: str) -> str:
    """Has a placeholder for the `number`."""
    if unit == "page":
        return _("page %(number)s")
    return _("paragraph %(number)s") if unit == "paragraph" else _("line %(number)s")


def place_of(start: Block, end: Block, unit: str) -> str:
    if start.place:
        return start.place if start is end else _("%(start)s to %(end)s") % {"start": start.place, "end": end.place}
    if start.first == end.last:
        return one_place(unit) % {"number": start.first}
    return _several_places(unit) % {"first": start.first, "last": end.last}


def _several_places(unit: str) -> str:
    if unit == "page":
        return _("pages %(first)s–%(last)s")
    return _("paragraphs %(first)s–%(last)s") if unit == "paragraph" else _("lines %(first)s–%(last)s")
