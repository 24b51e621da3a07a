"""What staff do to submissions and reviews."""

from datetime import datetime
from decimal import Decimal

from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.common.numbers import exact, on_scale
from fairmark.courses.audit import audit
from fairmark.courses.policy import Seat
from fairmark.reviews.models import Review, StaffGrade
from fairmark.submissions.models import Submission
from fairmark.submissions.selectors import is_settled


def require_gradable(seat: Seat, now: datetime) -> None:
    if now < seat.schedule.submissions_close_at:
        raise Refused(_("Work can still be replaced. Grade it once submissions have closed."))


def replaced_unseen() -> str:
    return _("This work was replaced after you opened it, so your grade was not saved. Read the new version first.")


@transaction.atomic
def staff_grade_set(
    seat: Seat, submission: Submission, *, grade: Decimal, comment: str, now: datetime, is_penalty: bool = False
) -> None:
    """The grade is for the version that was current when `submission` was read."""
    require_gradable(seat, now)
    stored = Submission.objects.filter(pk=submission.pk)
    # The lock makes a replacement that is on its way either show here, or find this grade and remove it.
    if stored.select_for_update(no_key=True).get().current_id != submission.current_id:
        raise Refused(replaced_unseen())
    if not stored.filter(is_settled(seat.assignment, now)).exists():
        raise Refused(_("Its authors have an extension and can still replace it. Grade it when that has ended."))
    grade = on_scale(grade, seat.assignment.top, field="grade")
    values = {
        "grade": grade,
        "comment": comment,
        "is_penalty": is_penalty,
        "grader": str(seat.member),
        "graded_at": now,
    }
    was = StaffGrade.objects.filter(submission=submission).first()
    StaffGrade.objects.update_or_create(submission=submission, defaults=values)
    if was:
        action = _("Gave %(grade)s to the work of %(authors)s, in place of %(earlier)s.")
    else:
        action = _("Gave %(grade)s to the work of %(authors)s.")
    sentences = [action % {"grade": exact(grade), "authors": submission.authors, "earlier": was and exact(was.grade)}]
    if is_penalty:
        sentences.append(_("It is marked as a penalty."))
    elif was and was.is_penalty:
        sentences.append(_("It is no longer marked as a penalty."))
    audit(seat, " ".join(sentences))


@transaction.atomic
def staff_grade_remove(seat: Seat, submission: Submission) -> None:
    if StaffGrade.objects.filter(submission=submission).delete()[0]:
        audit(seat, _("Removed the staff grade from the work of %(authors)s.") % {"authors": submission.authors})


@transaction.atomic
def decline_accept(seat: Seat, review: Review, *, accepted: bool) -> None:
    declined = Review.objects.filter(pk=review.pk, state=Review.State.DECLINED)
    if not declined.exists():
        raise Refused(_("This review is not declined, so there is nothing to accept."))
    if declined.exclude(decline_accepted=accepted).update(decline_accepted=accepted, revision=F("revision") + 1):
        if accepted:
            action = _("Accepted a decline by %(reviewer)s.")
        else:
            action = _("Took back the acceptance of a decline by %(reviewer)s.")
        audit(seat, action % {"reviewer": review.reviewer})


@transaction.atomic
def review_hide(seat: Seat, review: Review, *, is_hidden: bool) -> None:
    """Keep a review's words from its authors, or decide to show them. Its grade counts either way."""
    if Review.objects.filter(pk=review.pk).exclude(is_hidden=is_hidden).update(is_hidden=is_hidden):
        if is_hidden:
            action = _("Hid the words of a review by %(reviewer)s.")
        else:
            action = _("Chose to show the words of a review by %(reviewer)s.")
        audit(seat, action % {"reviewer": review.reviewer})


@transaction.atomic
def review_rate(seat: Seat, review: Review, *, rating: int | None) -> None:
    """The text methods learn from ratings, and the instructor can make them count toward review grades."""
    graded = Review.objects.filter(pk=review.pk, state=Review.State.SUBMITTED)
    if not graded.update(rating=rating, revision=F("revision") + 1):
        raise Refused(_("Only a review that gave a grade can be rated."))
    if rating is None:
        action = _("Removed the rating of a review by %(reviewer)s.")
    else:
        action = _("Set the rating of a review by %(reviewer)s to %(rating)s.")
    audit(seat, action % {"reviewer": review.reviewer, "rating": rating})
