"""What a launch says, as far as Fairmark uses it."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.models import Role
from fairmark.lti import vocabulary
from fairmark.lti.hosts import LONGEST_URL, require_registered
from fairmark.lti.models import Platform
from fairmark.lti.reading import as_id, as_list, as_object, as_text, person_of, role_of
from fairmark.lti.verifying import refusal
from fairmark.lti.vocabulary import CORE
from fairmark.sheets.roster_people import Person, tidy


@dataclass(frozen=True)
class Message:
    subject: str
    role: Role
    person: Person
    deployment_id: str
    context_id: str
    title: str
    assignment_id: str
    # These are held to the registered hosts when they are called.
    roster_url: str
    columns_url: str
    column_url: str
    scopes: list[str]
    # Only when the instructor is choosing what to place.
    return_url: str
    return_data: str | None


def message_of(platform: Platform, claims: dict[str, Any]) -> Message:
    def part(name: str) -> dict[str, Any]:
        return as_object(claims.get(name))

    kind = claims.get(f"{CORE}message_type")
    if claims.get(f"{CORE}version") != vocabulary.VERSION:
        raise refusal(_("It is not LTI 1.3."))
    if kind not in (vocabulary.RESOURCE_LINK_REQUEST, vocabulary.DEEP_LINKING_REQUEST):
        raise refusal(_("Fairmark does not take this kind of message."))
    deployment_id = as_id(claims.get(f"{CORE}deployment_id"), "deployment_id")
    if platform.deployment_ids.split() and deployment_id not in platform.deployment_ids.split():
        raise Refused(
            _("The deployment %(id)s is not registered. Fairmark's administrator can add it.") % {"id": deployment_id}
        )
    role, context, grades = role_of(claims.get(f"{CORE}roles")), part(f"{CORE}context"), part(vocabulary.GRADE_SERVICE)
    if role is None or not context:
        raise Refused(_("Fairmark opens from inside a course, for its students, teaching assistants and instructors."))
    choosing = part(f"{vocabulary.DEEP_LINKING}deep_linking_settings")
    if kind == vocabulary.RESOURCE_LINK_REQUEST:
        as_id(part(f"{CORE}resource_link").get("id"), "resource_link.id")
    return Message(
        subject=as_id(claims["sub"], "sub"),
        role=role,
        person=person_of(
            claims,
            student_id=part(f"{CORE}lis").get("person_sourcedid"),
            username=part(f"{CORE}ext").get("user_username"),
        ),
        deployment_id=deployment_id,
        context_id=as_id(context.get("id"), "context.id"),
        title=tidy(as_text(context.get("title") or context.get("label")))[:200],
        assignment_id=as_text(part(f"{CORE}custom").get("assignment"))[:36],
        roster_url=_url(part(vocabulary.ROSTER_SERVICE).get("context_memberships_url")),
        columns_url=_url(grades.get("lineitems")),
        column_url=_url(grades.get("lineitem")),
        scopes=sorted(as_text(scope) for scope in as_list(grades.get("scope"))),
        return_url=_return_url(platform, choosing, role) if kind == vocabulary.DEEP_LINKING_REQUEST else "",
        return_data=as_text(choosing["data"]) if "data" in choosing else None,
    )


def _return_url(platform: Platform, choosing: dict[str, Any], role: Role) -> str:
    if role is not Role.INSTRUCTOR:
        raise Refused(_("Only an instructor can add Fairmark to a course."))
    if "ltiResourceLink" not in as_list(choosing.get("accept_types")):
        raise Refused(_("The LMS takes no links to tools here. Add Fairmark as an assignment or an activity."))
    return require_registered(as_text(choosing.get("deep_link_return_url")), platform.origins)


def _url(value: Any) -> str:
    if len(url := as_text(value)) > LONGEST_URL:
        raise refusal(_("It has an address of over %(most)s characters.") % {"most": LONGEST_URL})
    return url
