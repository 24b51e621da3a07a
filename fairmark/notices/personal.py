"""What mail keeps about a person in a course, for export and erasure."""

from django.db.models import QuerySet

from fairmark.courses.models import Enrolment
from fairmark.mail.models import Message
from fairmark.notices.models import OptOut


def mail_of(place: Enrolment) -> QuerySet[Message]:
    return Message.objects.filter(place=place.pk).order_by("created_at")


def mail_erase(place: Enrolment) -> None:
    # The empty rows stay, or erasing would be a way round the daily limit on invitations.
    mail_of(place).update(state=Message.State.SKIPPED, to="", error="")
    OptOut.objects.filter(place=place).delete()
