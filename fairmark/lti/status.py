"""How sending an assignment's grades stands, in the instructor's terms."""

from typing import Any
from uuid import UUID

from django.db.models import Case, Count, F, Q, QuerySet, Value, When
from django.utils.translation import gettext as _

from fairmark.courses.models import Assignment, Course
from fairmark.lti.models import Score

# In the order in which they need attention.
STANDINGS = ("failed", "unknown", "queued", "cleared", "nothing", "sent")


def scores_with_standing(**wanted: Any) -> QuerySet[Any]:
    standing = Case(
        When(state=Score.State.QUEUED, student__lms_member=None, then=Value("unknown")),
        When(state=Score.State.SENT, given=None, then=Value("cleared")),
        default=F("state"),
    )
    return Score.objects.filter(student__dropped_at=None, **wanted).annotate(standing=standing)


def urgency() -> Case:
    return Case(*(When(standing=standing, then=Value(place)) for place, standing in enumerate(STANDINGS)))


def tallies(course: Course, **wanted: Any) -> dict[UUID, dict[str, int]]:
    """By assignment, how many stand each way, how many have met an error, and how many wait for their first try."""
    counts = {standing: Count("pk", filter=Q(standing=standing)) for standing in STANDINGS}
    counts |= {
        "errors": Count("pk", filter=~Q(error="")),
        "untried": Count("pk", filter=Q(standing="queued", error="")),
    }
    rows = scores_with_standing(placement__link__course=course, **wanted).values("placement__assignment")
    return {row["placement__assignment"]: row for row in rows.annotate(**counts)}


def tally_of(assignment: Assignment) -> dict[str, int] | None:
    return tallies(assignment.course, placement__assignment=assignment).get(assignment.pk)


def tally_in_words(tally: dict[str, int]) -> str:
    phrases = {
        "sent": _("%(count)s sent"),
        "queued": _("%(count)s waiting"),
        "failed": _("%(count)s failed"),
        "unknown": _("%(count)s not in the LMS"),
        "cleared": _("%(count)s taken back"),
        "nothing": _("%(count)s with no grade"),
    }
    shown = [standing for standing in phrases if tally[standing] or standing == "sent"]
    return ", ".join(phrases[standing] % {"count": tally[standing]} for standing in shown)
