from collections.abc import Sequence
from datetime import datetime

from django.urls import reverse
from django.utils.translation import gettext as _

from fairmark.courses.models import Course
from fairmark.courses.services.address_proofs import ADDRESS_CHECK, proven_link
from fairmark.mail.models import Message
from fairmark.mail.writing import Letter, writes


@writes(ADDRESS_CHECK)
def address_checks(messages: Sequence[Message], now: datetime) -> dict[Message, Letter]:
    course = Course.objects.filter(pk=messages[0].occasion.partition("/")[0]).first()
    if course is None:
        return {}
    return {message: _letter(course, message.to, path) for message in messages if (path := _path(course, message))}


def _path(course: Course, message: Message) -> str | None:
    """None if the link has been used or withdrawn since, or the place has another address now."""
    if not message.place:
        return reverse("join", args=[course.join_code]) if course.join_code else None
    place = course.enrolments.filter(pk=message.place, email__iexact=message.to, dropped_at=None).first()
    return reverse("invitation", args=[place.invite_code]) if place and place.invite_code else None


def _letter(course: Course, address: str, path: str) -> Letter:
    paragraphs = [
        _("To go on joining %(course)s on Fairmark, open this link:") % {"course": course},
        proven_link(path, address),
        _("The link is yours alone, so do not pass it on. If you did not ask for it, do nothing."),
    ]
    return Letter(address, _("Finish joining %(course)s") % {"course": course}, paragraphs)
