from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from django.db import transaction
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.common.numbers import exact
from fairmark.courses.policy import Seat
from fairmark.courses.rubrics import allowed_points
from fairmark.courses.services.teams import member_lock
from fairmark.selfassessment.models import SelfAssessment
from fairmark.selfassessment.selectors import is_open
from fairmark.submissions.selectors import own_version


@transaction.atomic
def self_assessment_save(
    seat: Seat, *, points: Sequence[Decimal], criterion_comments: Sequence[str] = (), comment: str, now: datetime
) -> None:
    if not is_open(seat, now):
        raise Refused(_("Self-assessment is not open, so this was not saved."))
    member_lock(seat.member)
    version = own_version(seat)
    if version is None:
        raise Refused(_("Hand in your work first."))
    criteria = seat.assignment.rubric.criteria.all()
    given = {
        "version": version,
        "rubric": seat.assignment.rubric,
        "points": [exact(allowed_points(*pair)) for pair in zip(criteria, points, strict=True)],
        "criterion_comments": list(criterion_comments),
        "comment": comment,
        "saved_at": now,
    }
    SelfAssessment.objects.update_or_create(submission_id=version.submission_id, student=seat.member, defaults=given)
