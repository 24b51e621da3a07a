from django.db.models import OuterRef, Subquery
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.policy import Seat
from fairmark.practice.models import Attempt, Sample


def own_practice(seat: Seat) -> list[Sample]:
    """The samples, each with the grade that the student has `given` it, if any."""
    if not seat.assignment.has_practice:
        return []
    attempt = Attempt.objects.filter(sample=OuterRef("pk"), student=seat.member)
    return list(seat.assignment.samples.annotate(given=Subquery(attempt.values("grade"))).only("assignment", "grade"))


def next_sample(seat: Seat) -> Sample | None:
    if not seat.assignment.has_practice:
        return None
    return seat.assignment.samples.exclude(attempts__student=seat.member).first()


def require_practice_done(seat: Seat) -> None:
    if next_sample(seat):
        raise Refused(_("Do the practice reviews on the assignment's page first."))
