"""Reading an LMS's JSON, in which anything may be absent or of another type."""

from typing import Any

from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.models import Role
from fairmark.lti.models.platform import LONGEST_ID
from fairmark.lti.vocabulary import COURSE_ROLE, TEST_USER
from fairmark.sheets.roster_people import LONGEST_NAME, LONGEST_VALUE, Person, as_address, tidy


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    """Moodle sends some ids as numbers. Neither database stores a NUL or half of a surrogate pair."""
    return str(value).replace("\0", "").encode(errors="replace").decode() if type(value) in (str, int) else ""


def as_id(value: Any, name: str) -> str:
    text = as_text(value)
    if not 0 < len(text) <= LONGEST_ID or text != str(value):
        raise Refused(_("The LMS sent no usable “%(name)s”.") % {"name": name})
    return text


def role_of(roles: Any) -> Role | None:
    """The least of their roles in the course. One in the institution or the system counts for nothing."""
    given = [as_text(role) for role in as_list(roles)]
    own = {role.removeprefix(COURSE_ROLE).lstrip("#/") for role in given}
    if TEST_USER in given:  # a teacher's view as a student, who must not be given classmates' work
        return None
    if any(role.partition("#")[0] == "Learner" for role in own):
        return Role.STUDENT
    # Canvas calls a teaching assistant an Instructor as well.
    if any(role.startswith(("TeachingAssistant", "Instructor#TeachingAssistant", "Instructor#Grader")) for role in own):
        return Role.TA
    return Role.INSTRUCTOR if "Instructor" in own else None


def person_of(fields: dict[str, Any], *, student_id: Any, username: Any) -> Person:
    name = _detail(fields.get("name")) or f"{_detail(fields.get('given_name'))} {_detail(fields.get('family_name'))}"
    return Person(
        name=name[:LONGEST_NAME].strip(),
        email=as_address(_detail(fields.get("email"))),
        student_id=_detail(student_id),
        login=_detail(username),
    )


def _detail(value: Any) -> str:
    """A variable that the LMS could not fill in comes as its name, such as $Person.sourcedId."""
    text = tidy(as_text(value))
    return "" if text.startswith("$") else text[:LONGEST_VALUE]
