"""What a student might overlook: unsubmitted drafts, answered appeals and open self-assessments.

The query count does not depend on the number of assignments or courses.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Max, Q

from fairmark.appeals.models import Appeal
from fairmark.courses.policy import Seat
from fairmark.drafts.models import Draft
from fairmark.reviews.models import Review
from fairmark.selfassessment.selectors import find_unassessed_assignment_ids
from fairmark.submissions.draft_state import DRAFT_NAME as SUBMISSION_DRAFT_NAME
from fairmark.submissions.models import DraftUpload, PendingSubmission

ANSWER_NOTICE_DURATION = timedelta(days=14)


@dataclass(frozen=True)
class UnsubmittedDraft:
    assignment_id: UUID
    saved_at: datetime
    text: str
    file_names: Sequence[str] = ()
    review_id: UUID | None = None  # None for a draft of the submission
    review_label: str = ""


@dataclass(frozen=True)
class Reminders:
    drafts: Sequence[UnsubmittedDraft] = ()
    appeal_answered_at: datetime | None = None  # of the latest answer
    is_self_assessment_due: bool = False

    def has_recent_answer(self, now: datetime) -> bool:
        return self.appeal_answered_at is not None and now < self.appeal_answered_at + ANSWER_NOTICE_DURATION


NO_REMINDERS = Reminders()


def load_reminders(seats: Sequence[Seat], now: datetime) -> dict[UUID, Reminders]:
    """By assignment id, for `seats` of one user. Staff have none."""
    student_seats = [seat for seat in seats if not seat.member.is_staff]
    drafts = defaultdict(list)
    for draft in load_drafts(student_seats, now):
        drafts[draft.assignment_id].append(draft)
    answer_times = _load_answer_times([seat for seat in student_seats if seat.assignment.published_at])
    unassessed_ids = find_unassessed_assignment_ids(student_seats, now)
    assignment_ids = [seat.assignment.pk for seat in seats]
    return {pk: Reminders(drafts[pk], answer_times.get(pk), pk in unassessed_ids) for pk in assignment_ids}


def load_drafts(seats: Sequence[Seat], now: datetime) -> list[UnsubmittedDraft]:
    """The unspent drafts of submissions and reviews, in any phase, for `seats` of one student."""
    if not seats:
        return []
    rows = list(Draft.objects.filter(_build_owner_filter(seats), is_spent=False).order_by("pk"))
    submission_rows = [row for row in rows if row.name == SUBMISSION_DRAFT_NAME]
    other_rows = [row for row in rows if row.name != SUBMISSION_DRAFT_NAME]
    return [
        *(_describe_submission_drafts(submission_rows, seats, now) if submission_rows else ()),
        *(_describe_review_drafts(other_rows, seats) if other_rows else ()),
    ]


def _describe_submission_drafts(rows: list[Draft], seats: Sequence[Seat], now: datetime) -> list[UnsubmittedDraft]:
    """A draft whose files are still arriving for a pending submission has been submitted, and is omitted."""
    owner_filter, file_names = _build_owner_filter(seats), defaultdict(list)
    for upload in DraftUpload.objects.filter(owner_filter):
        file_names[upload.assignment_id].append(upload.name)
    pending_submissions = PendingSubmission.objects.filter(owner_filter).defer("text")
    pending_ids = {pending.assignment_id for pending in pending_submissions if pending.is_active(now)}
    return [
        UnsubmittedDraft(row.assignment_id, row.saved_at, row.answers.get("text", ""), file_names[row.assignment_id])
        for row in rows
        if row.assignment_id not in pending_ids
    ]


def _describe_review_drafts(rows: list[Draft], seats: Sequence[Seat]) -> list[UnsubmittedDraft]:
    """A declined or withdrawn review has nothing to submit, so its draft is omitted."""
    reviews = Review.objects.filter(
        reviewer__in={seat.member.pk for seat in seats},
        assignment__in={row.assignment_id for row in rows},
        state__in=[Review.State.OPEN, Review.State.SUBMITTED],
    )
    reviews_by_draft = {(review.assignment_id, review.draft_name): review for review in reviews}
    return [
        UnsubmittedDraft(row.assignment_id, row.saved_at, _join_comments(row), (), review.pk, review.label)
        for row in rows
        if (review := reviews_by_draft.get((row.assignment_id, row.name)))
    ]


def _join_comments(draft: Draft) -> str:
    return "\n\n".join(text for name, text in draft.answers.items() if name.startswith("comment") and text.strip())


def _load_answer_times(seats: Sequence[Seat]) -> dict[UUID, datetime]:
    if not seats:
        return {}
    appeals = Appeal.objects.filter(_build_owner_filter(seats), answered_at__isnull=False).order_by()
    return dict(appeals.values_list("assignment").annotate(latest=Max("answered_at")))


def _build_owner_filter(seats: Sequence[Seat]) -> Q:
    return Q(student__in={seat.member.pk for seat in seats}, assignment__in=[seat.assignment.pk for seat in seats])
