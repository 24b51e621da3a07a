"""Changing one person by hand."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from django.db import transaction
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid, Refused
from fairmark.courses.models import Enrolment
from fairmark.courses.places import KEY_FIELDS, LABELS, place_amend
from fairmark.courses.services.course import course_lock
from fairmark.rosters.selectors import places_of
from fairmark.workflows.dropping import students_drop


@transaction.atomic
def person_update(place: Enrolment, values: Mapping[str, str], *, only_sections: Sequence[str]) -> None:
    course = place.course
    course_lock(course)
    current = places_of(course).filter(pk=place.pk).first()  # its link may have been used meanwhile
    if current is None:
        raise Refused(_("%(name)s is no longer in the course.") % {"name": place})
    others = course.enrolments.exclude(pk=place.pk)
    keys = {field: values.get(field, getattr(current, field)) for field in KEY_FIELDS.values()}
    if not any(keys.values()):
        raise Invalid(_("Keep an address, an ID or a username, so that the next import finds this person."))
    for field, value in keys.items():
        if value and (other := others.filter(**{f"{field}__iexact": value}).first()):
            message = _("%(label)s %(value)s belongs to %(name)s.")
            raise Invalid(message % {"label": LABELS[field], "value": value, "name": other}, field=field)
    place_amend(current, values, set(others.values_list("login", flat=True)))
    current.only_sections = list(only_sections)
    current.save(update_fields=[*values, "login", "invite_code", "only_sections"])


def student_drop(place: Enrolment, *, now: datetime) -> None:
    if place.is_staff:
        raise Refused(_("Only students are dropped. Staff are removed."))
    students_drop(place.course, [place], now=now)
