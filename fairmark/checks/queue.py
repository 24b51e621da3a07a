"""The queue of spot checks that a course's staff share."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _

from fairmark.checks.models import Check
from fairmark.checks.planning import plan_renew
from fairmark.common.check_budget import check_budget
from fairmark.common.errors import Refused
from fairmark.courses.models import Assignment, Enrolment
from fairmark.courses.policy import STAFF, Seat
from fairmark.courses.services.assignment import assignment_lock
from fairmark.reviews.models import StaffGrade
from fairmark.reviews.selectors import get_queue_reasons, gradable
from fairmark.reviews.staff_services import require_gradable, staff_grade_set

HOLD = timedelta(hours=1)


@dataclass(frozen=True)
class Budget:
    size: int
    graded: int  # every staff grade except a penalty
    held: int

    @property
    def is_spent(self) -> bool:
        return self.graded + self.held >= self.size


def checks_of(assignment: Assignment) -> QuerySet[Check]:
    return Check.objects.filter(submission__assignment=assignment)


def held_checks(assignment: Assignment, now: datetime) -> QuerySet[Check]:
    return checks_of(assignment).filter(state=Check.State.HELD, taken_at__gt=now - HOLD, submission__staff_grade=None)


def budget_of(assignment: Assignment, now: datetime) -> Budget:
    graded = Count("staff_grade", filter=Q(staff_grade__is_penalty=False))
    counts = assignment.submissions.filter(is_set_aside=False).aggregate(all=Count("pk"), graded=graded)
    size = check_budget(counts["all"], assignment.check_percent)
    return Budget(size, counts["graded"], held_checks(assignment, now).count())


@transaction.atomic
def check_claim(seat: Seat, order: Sequence[int], *, beyond_budget: bool = False, now: datetime) -> Check | None:
    """Return the check that this person holds, or take the next. `staff_queue` comes first, budget or not."""
    assignment = seat.assignment
    assignment_lock(assignment)
    require_gradable(seat, now)
    held = held_checks(assignment, now)
    if own := held.filter(checker=seat.member).first():
        return own
    taken = set(held.values_list("submission", flat=True))
    skipped = checks_of(assignment).filter(checker=seat.member, state=Check.State.SKIPPED).order_by("pk")
    last_skip = dict(skipped.values_list("submission", "pk"))
    wanted = list(get_queue_reasons(seat, now))
    if beyond_budget or not budget_of(assignment, now).is_spent:
        open_to_them = set(gradable(seat, now).filter(staff_grade=None).values_list("pk", flat=True))
        wanted += [one for one in order if one in open_to_them]
    # The first that is wanted, except that what this person skipped comes last.
    picked = min((one for one in wanted if one not in taken), key=lambda one: last_skip.get(one, 0), default=None)
    if picked is None:
        return None
    Check.objects.filter(submission=picked, state=Check.State.HELD).update(state=Check.State.LAPSED)
    return Check.objects.create(submission_id=picked, checker=seat.member, taken_at=now)


@transaction.atomic
def check_grade(
    seat: Seat,
    check: Check,
    *,
    grade: Decimal,
    comment: str,
    now: datetime,
    is_penalty: bool = False,
    has_seen_stored_grade: bool = False,
) -> None:
    """A check that is old or was skipped can still be finished, if nobody has taken it over.

    A colleague's grade is replaced only if `has_seen_stored_grade` is true.
    """
    assignment_lock(seat.assignment)
    check.refresh_from_db()
    given = StaffGrade.objects.filter(submission=check.submission_id).first()
    is_done = check.state == Check.State.DONE
    if is_done and given and (given.grade, given.comment, given.is_penalty) == (grade, comment, is_penalty):
        return
    if given and not (is_done and (has_seen_stored_grade or is_own_grade(seat, given))):
        raise Refused(
            _("%(name)s has graded this in the meantime, so your grade was not saved.") % {"name": given.grader}
        )
    holds = held_checks(seat.assignment, now).filter(submission=check.submission_id)
    if other := holds.exclude(checker=seat.member).first():
        raise Refused(_("%(name)s has taken this one over, so your grade was not saved.") % {"name": other.checker})
    staff_grade_set(seat, check.submission, grade=grade, comment=comment, is_penalty=is_penalty, now=now)
    check.state = Check.State.DONE
    check.save(update_fields=["state"])
    plan_renew(seat.assignment)


def is_own_grade(seat: Seat, staff_grade: StaffGrade) -> bool:
    """`StaffGrade.grader` is a name, so the result is False if a colleague has the same name."""
    colleagues = Enrolment.objects.filter(course=seat.course, role__in=STAFF).exclude(pk=seat.member.pk)
    return staff_grade.grader == str(seat.member) and not colleagues.filter(name=staff_grade.grader).exists()


def check_skip(check: Check) -> None:
    """Leave the submission to a colleague, or for last."""
    Check.objects.filter(pk=check.pk, state=Check.State.HELD).update(state=Check.State.SKIPPED)
