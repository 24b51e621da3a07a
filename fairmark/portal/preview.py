"""An invented student, with work, reviews and a grade, for staff to preview an assignment as. Nothing is saved."""

from copy import copy
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.utils.translation import gettext as _

from fairmark.courses.models import Assignment, Criterion, Enrolment, Role
from fairmark.courses.policy import Seat
from fairmark.courses.rubrics import Mark, rubric_grade, shown_criteria
from fairmark.courses.schedule import Phase
from fairmark.grading import crowd
from fairmark.grading.feedback import Feedback, Given, Received
from fairmark.grading.inputs import run_parameters
from fairmark.grading.models import Grade, Publication, Result, Run
from fairmark.practice.selectors import own_practice
from fairmark.reviews.duty import Duty
from fairmark.reviews.models import Review
from fairmark.reviews.standing import Standing
from fairmark.submissions.models import Version
from fairmark.submissions.services import version_digest

NO_ROW = 0  # an id that no row has, so that whatever is looked up for the invented student is not found
GOOD = Decimal("0.8")  # of the points


@dataclass(frozen=True, kw_only=True)
class PreviewSeat(Seat):
    """It is in one phase, whatever the time."""

    shown: Phase

    def phase(self, now: datetime) -> Phase:
        return self.shown

    @property
    def has_handed_in(self) -> bool:
        return self.shown not in (Phase.UPCOMING, Phase.SUBMITTING)


def preview_seat(assignment: Assignment, phase: Phase) -> PreviewSeat:
    student = Enrolment(pk=NO_ROW, course=assignment.course, role=Role.STUDENT, name=_("A student"))
    seat = PreviewSeat(copy(assignment), student, shown=phase)
    if seat.has_handed_in:
        seat.assignment.late_until = None  # or they would count as one who may yet hand in late
    published_at = assignment.published_at or assignment.reviews_close_at
    seat.assignment.published_at = published_at if phase is Phase.PUBLISHED else None
    return seat


def invented_version(seat: Seat) -> Version:
    text = _("The student’s own text and files appear here.")
    return Version(
        pk=NO_ROW,
        submission_id=NO_ROW,
        number=1,
        text=text,
        digest=version_digest(text, []),
        received_at=seat.assignment.opens_at,
    )


def finished_review(seat: Seat, number: int) -> Review:
    return Review(
        assignment=seat.assignment,
        number=number,
        state=Review.State.SUBMITTED,
        finished_at=seat.assignment.submissions_close_at,
        grade=GOOD * seat.assignment.top,
        rank=number,
        comment=_("What they wrote in an earlier review."),
    )


def invented_standing(seat: PreviewSeat) -> Standing:
    """About to start while reviewing is open, and finished afterwards."""
    due, is_open = seat.assignment.reviews_due, seat.shown is Phase.REVIEWING
    reviews = [] if is_open else [finished_review(seat, number + 1) for number in range(due)]
    return Standing(
        reviews=reviews,
        duty=Duty(len(reviews), due),
        open_review=None,
        can_start=is_open,
        practice=own_practice(seat) if is_open else [],
        obstacle=None,
    )


def invented_feedback(seat: Seat) -> Feedback:
    """Two reviews, put through the assignment's own weights. There is no curve."""
    assignment, top = seat.assignment, seat.assignment.top
    received = [_received(assignment, share) for share in (Decimal(1), GOOD)]
    consensus = sum(review.grade or Decimal(0) for review in received) / Decimal(len(received))
    duty, review_grade = Duty(assignment.reviews_due, assignment.reviews_due), GOOD * top
    result = Result(
        submission_id=NO_ROW,
        consensus=consensus,
        is_from_staff=False,
        review_grade=review_grade,
        reviews_done=duty.done,
        reviews_due=duty.due,
        review_part=crowd.review_part(assignment, review_grade, duty),
    )
    total = crowd.crowd_grade(consensus, result, review_percent=assignment.review_percent, top=top)
    grade = Grade(
        publication=Publication(run=Run(method=assignment.method, parameters=run_parameters(assignment)), top=top),
        result=result,
        status=Grade.Status.GRADED,
        consensus=consensus,
        crowd_grade=total,
        curved_grade=total,
        final_grade=total,
        shown_since=assignment.published_at or assignment.reviews_close_at,
    )
    given = [Given(finished_review(seat, number + 1), GOOD * top, "close") for number in range(duty.done)]
    return Feedback(grade, received, given)


def _received(assignment: Assignment, share: Decimal) -> Received:
    """A review that gives a share of the points, or on each criterion the level that is nearest to that."""
    criteria = shown_criteria(assignment.rubric)
    points = [_nearest_points(criterion, share * criterion.top) for criterion in criteria]
    return Received(
        grade=rubric_grade(criteria, points, assignment.top) if criteria else share * assignment.top,
        comment=_("A classmate’s feedback appears here, without their name."),
        is_hidden=False,
        is_helpful=False,
        is_reported=False,
        marks=list(map(Mark, criteria, points, strict=True)),
    )


def _nearest_points(criterion: Criterion, wanted: Decimal) -> Decimal:
    return min((level.points for level in criterion.levels), key=lambda points: abs(points - wanted), default=wanted)
