import hashlib
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.db import transaction
from django.utils.translation import gettext as _

from fairmark.appeals.models import Appeal
from fairmark.appeals.selectors import right_to_appeal
from fairmark.common.errors import Invalid, Refused
from fairmark.common.numbers import exact, on_scale
from fairmark.courses.audit import audit
from fairmark.courses.policy import Seat
from fairmark.courses.services.assignment import assignment_lock
from fairmark.courses.services.teams import member_lock
from fairmark.grading.changes import Change
from fairmark.grading.feedback import published_grade
from fairmark.grading.models import Regrade
from fairmark.grading.publishing import as_seen
from fairmark.grading.regrading import preview_regrade, submission_regrade
from fairmark.submissions.models import Submission

ANSWER_FIELDS = ("answer", "new_grade", "answered_by", "answered_at")


@transaction.atomic
def appeal_create(seat: Seat, *, reason: str, now: datetime) -> None:
    member_lock(seat.member)
    grade = published_grade(seat)
    if grade is None:
        raise Refused(_("There is no grade to appeal."))
    if seat.assignment.appeals.filter(student=seat.member, reason=reason, answered_at=None).exists():
        return
    if obstacle := right_to_appeal(seat, grade, now).obstacle:
        raise Refused(obstacle)
    seat.assignment.appeals.create(
        student=seat.member, against=grade, submission_id=grade.result.submission_id, reason=reason, created_at=now
    )


@dataclass(frozen=True)
class AnswerPreview:
    """The grades that an answer with `new_grade` would give the submission's authors."""

    submission: Submission
    new_grade: Decimal
    changes: list[Change]

    @property
    def student_ids(self) -> list[int]:
        return [change.after.student_id for change in self.changes]

    @property
    def key(self) -> str:
        """Identifies `new_grade` and its results, so that a confirmation applies only to what it showed."""
        results = [(change.after.student_id, exact(change.max_grade), as_seen(change.after)) for change in self.changes]
        return hashlib.sha256(repr([exact(self.new_grade), results]).encode()).hexdigest()


def preview_answer(seat: Seat, appeal: Appeal, new_grade: Decimal) -> AnswerPreview:
    if appeal.submission is None:
        raise Invalid(
            _("There is no submission to grade. An instructor can override the final grade."), field="new_grade"
        )
    new_grade = on_scale(new_grade, seat.assignment.top, field="new_grade")
    return AnswerPreview(appeal.submission, new_grade, preview_regrade(appeal.submission, new_grade))


@transaction.atomic
def appeal_answer(
    seat: Seat, appeal: Appeal, *, answer: str, new_grade: Decimal | None, answer_number: int = 1, now: datetime
) -> None:
    """Answer `appeal`. `new_grade` takes effect at once, for the submission's authors only.

    An `answer_number` above 1 amends the previous answer; with no `new_grade` the submission keeps its current grade.
    Repeating a call changes nothing, whatever has been answered or amended since.
    """
    assignment_lock(seat.assignment)
    appeal.refresh_from_db()
    answers, is_amendment = appeal.list_answers(), answer_number > 1
    if answer_number > len(answers) + 1:
        message = _("This appeal's next answer is number %(expected)s; got %(actual)s.")
        raise Invalid(message % {"expected": len(answers) + 1, "actual": answer_number}, field="answer_number")
    if answer_number <= len(answers):
        existing = answers[answer_number - 1]
        if existing.answer == answer and (existing.new_grade == new_grade or (is_amendment and new_grade is None)):
            return
        message = _("%(name)s has answered this in the meantime, so your answer was not sent.")
        raise Refused(message % {"name": existing.answered_by})
    current_regrade = Regrade.objects.filter(submission=appeal.submission_id).values_list("grade", flat=True).first()
    if new_grade is None and appeal.new_grade is not None:
        new_grade = current_regrade
    if new_grade is not None:
        preview = preview_answer(seat, appeal, new_grade)
        new_grade = preview.new_grade
        if new_grade != current_regrade:
            submission_regrade(preview.submission, new_grade)
    if is_amendment:
        appeal.superseded_answers.create(**{name: getattr(appeal, name) for name in ANSWER_FIELDS})
    appeal.answer, appeal.new_grade, appeal.answered_by, appeal.answered_at = answer, new_grade, str(seat.member), now
    appeal.save(update_fields=ANSWER_FIELDS)
    if is_amendment and new_grade is None:
        entry = _("Amended the answer to the appeal of %(student)s: the grade stands.")
    elif is_amendment:
        entry = _("Amended the answer to the appeal of %(student)s: the work now has %(grade)s.")
    elif new_grade is None:
        entry = _("Answered the appeal of %(student)s: the grade stands.")
    else:
        entry = _("Answered the appeal of %(student)s: the work now has %(grade)s.")
    audit(seat, entry % {"student": appeal.student, "grade": "" if new_grade is None else exact(new_grade)})
