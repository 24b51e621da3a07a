"""Answering an LMS that asks what to place."""

from datetime import datetime
from typing import Any

from fairmark.courses.models import Assignment
from fairmark.courses.services.course import new_code
from fairmark.lti.columns import column_for
from fairmark.lti.keys import signed
from fairmark.lti.message import Message
from fairmark.lti.models import Link, Platform
from fairmark.lti.vocabulary import CORE, DEEP_LINKING, VERSION


def course_item(launch_url: str) -> dict[str, Any]:
    return {"type": "ltiResourceLink", "title": "Fairmark", "url": launch_url}


def assignment_place(link: Link, assignment: Assignment, launch_url: str) -> dict[str, Any]:
    """No dates are sent: the LMS's copy would go stale, and could lock students out before they have reviewed."""
    link.placement_for(assignment)
    return course_item(launch_url) | {
        "title": assignment.title,
        "custom": {"assignment": str(assignment.pk)},
        "lineItem": column_for(assignment),
    }


def response_token(platform: Platform, message: Message, item: dict[str, Any], *, now: datetime) -> str:
    claims = {
        "iss": platform.client_id,
        "aud": platform.issuer,
        "nonce": new_code(),
        f"{CORE}message_type": "LtiDeepLinkingResponse",
        f"{CORE}version": VERSION,
        f"{CORE}deployment_id": message.deployment_id,
        f"{DEEP_LINKING}content_items": [item],
    }
    if message.return_data is not None:
        claims[f"{DEEP_LINKING}data"] = message.return_data
    return signed(claims, now=now)
