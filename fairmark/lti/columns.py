"""An assignment's column in the LMS's gradebook, which the specification calls a line item."""

from decimal import Decimal
from typing import Any
from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.models import Assignment
from fairmark.grading.models import FinalScale
from fairmark.lti import vocabulary
from fairmark.lti.client import call, pages
from fairmark.lti.hosts import require_registered
from fairmark.lti.models import Link, Placement
from fairmark.lti.reading import as_list, as_object, as_text

LONGEST_LABEL = 100  # Open edX takes no more


def as_number(value: Decimal) -> int | float:
    return int(value) if value == int(value) else float(value)


def column_for(assignment: Assignment) -> dict[str, Any]:
    scale = FinalScale.objects.filter(assignment=assignment).first() or assignment
    return {
        "label": assignment.title[:LONGEST_LABEL],
        "scoreMaximum": as_number(scale.top),
        "resourceId": str(assignment.pk),
    }


def may_make_columns(link: Link) -> bool:
    return bool(link.columns_url) and vocabulary.WRITE_COLUMNS in link.scopes


def scores_url(placement: Placement) -> str:
    """Moodle's columns have a query, which stays at the end."""
    column = placement.column_url or _column_find(placement)
    parts = urlsplit(require_registered(column, placement.link.platform.origins))
    return parts._replace(path=f"{parts.path.rstrip('/')}/scores").geturl()


def _column_find(placement: Placement) -> str:
    link = placement.link
    # A copied activity's column keeps the original's resource ID, even once it is another assignment's.
    taken = list(link.placements.exclude(pk=placement.pk).exclude(column_url="").values_list("column_url", flat=True))
    found = [column for column in _listed(link, str(placement.assignment_id)) if column.get("id") not in taken]
    if not found and placement.makes_column:
        column = column_for(placement.assignment)
        made = call(link.platform, vocabulary.WRITE_COLUMNS, link.columns_url, vocabulary.COLUMN_TYPE, column)
        found = [as_object(made.json())]
    if len(found) != 1:
        fault = (
            _("The LMS shows several columns for this assignment.")
            if found
            else _("The LMS shows no column for this assignment.")
        )
        advice = _("Open the assignment from the LMS once, and its grades will follow.")
        raise Refused(f"{fault} {advice}")
    url = require_registered(as_text(found[0].get("id")), link.platform.origins)
    Placement.objects.filter(pk=placement.pk, column_url="").update(column_url=url)
    return url


def _listed(link: Link, resource_id: str) -> list[dict[str, Any]]:
    scope = next((one for one in (vocabulary.WRITE_COLUMNS, vocabulary.READ_COLUMNS) if one in link.scopes), None)
    if not scope or not link.columns_url:
        return []
    url = f"{link.columns_url}{'&' if '?' in link.columns_url else '?'}resource_id={resource_id}"
    listed = (
        as_object(one) for page in pages(link.platform, scope, url, vocabulary.COLUMNS_TYPE) for one in as_list(page)
    )
    return [column for column in listed if column.get("resourceId") == resource_id]  # in case the filter is ignored
