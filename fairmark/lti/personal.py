"""What the link to an LMS holds on one student, to hand out or erase."""

from typing import Any

from django.db.models import Q
from django.utils.crypto import salted_hmac

from fairmark.courses.models import Enrolment
from fairmark.courses.places import KEY_FIELDS
from fairmark.lti.models import Launch, Link


def erased_mark(link: Link, subject: str) -> str:
    return salted_hmac("lti erased", f"{link.pk} {subject}", algorithm="sha256").hexdigest()[:32]


def lms_record(student: Enrolment) -> dict[str, Any]:
    ids = Link.objects.filter(members__place=student).values_list("members__subject", flat=True)
    scores = student.lms_scores.values("placement__assignment__title", "given", "maximum", "state", "stamped_at")
    return {"id": ids.first(), "grades": list(scores)}


def lms_erase(student: Enrolment) -> None:
    """Call it while the place still has its details. A later sync does not bring them back; a launch of theirs does."""
    link = Link.objects.filter(course=student.course).first()
    if link is None:
        return
    theirs = Q(place=student)
    for key, own in KEY_FIELDS.items():  # also whoever waits to be confirmed as them
        if value := getattr(student, own):
            theirs |= Q((f"person__{key}", value))
    subjects = list(link.members.filter(theirs).values_list("subject", flat=True))
    link.erased += [erased_mark(link, subject) for subject in subjects]
    link.save(update_fields=["erased"])
    for subject in subjects:
        Launch.objects.filter(platform=link.platform_id, message__subject=subject).update(message=None)
    link.members.filter(theirs).delete()
    student.lms_scores.all().delete()
