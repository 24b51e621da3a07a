"""What a place holds of its person. Nothing here reads or writes an account."""

from collections.abc import Mapping
from itertools import chain, count

from django.utils.translation import gettext_lazy as _

from fairmark.courses.models import Course, Enrolment, Role
from fairmark.courses.services.course import new_code
from fairmark.courses.services.demo_limits import require_address_fits
from fairmark.sheets.roster_people import Person

# For each field of a roster's person, the field of a place that holds it.
KEY_FIELDS = {"email": "email", "student_id": "student_id", "login": "lms_login", "lms_id": "lms_id"}
FIELDS = {"name": "name", **KEY_FIELDS, "section": "section", "group": "group"}
LABELS = {
    "name": _("Name"),
    "email": _("Email address"),
    "student_id": _("Student ID"),
    "lms_login": _("Username"),
    "lms_id": _("Canvas ID"),
    "section": _("Section"),
    "group": _("Group"),
}


def new_place(course: Course, person: Person, role: Role, taken: set[str]) -> Enrolment:
    """An unsaved place with a personal link. Its login is added to those that are `taken` in the course."""
    require_address_fits(course, person.email)
    values = {own: getattr(person, field) for field, own in FIELDS.items()}
    place = Enrolment(course=course, role=role, invite_code=new_code(), **values)
    _choose_login(place, taken)
    return place


def place_amend(place: Enrolment, values: Mapping[str, str], taken: set[str]) -> None:
    """Change a place, unsaved. One that somebody holds keeps its holder and its login, whatever its address becomes."""
    old_address = place.email
    for field, value in values.items():
        setattr(place, field, value)
    require_address_fits(place.course, place.email)
    if place.user_id is None:
        if old_address and place.email != old_address:
            place.invite_code = new_code()  # the old link may have gone to the wrong person
        _choose_login(place, taken)


def _choose_login(place: Enrolment, taken: set[str]) -> None:
    keys = [key.lower() for key in (place.email, place.lms_login, place.student_id, place.lms_id) if key]
    numbered = (f"{keys[0][:240]}-{number}" for number in count(2))
    place.login = next(login for login in chain(keys, numbered) if login == place.login or login not in taken)
    taken.add(place.login)
