"""Keep the submission form's `Draft` row unspent while the student has unsubmitted files or a pending submission.

No function here increments `Draft.revision`, so an upload never makes an open page's text stale.
"""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from fairmark.courses.models import Enrolment
from fairmark.courses.policy import Seat
from fairmark.courses.services.teams import member_lock
from fairmark.drafts.models import Draft
from fairmark.submissions.models import DraftUpload
from fairmark.submissions.selectors import get_active_pending, get_draft_uploads

DRAFT_NAME = "submission"


@transaction.atomic
def open_draft(seat: Seat, *, text: str = "", now: datetime) -> None:
    """Create the draft, or reopen a spent one, with `text`. An unspent draft keeps its own text."""
    member_lock(seat.member)
    values = {"answers": {"text": text} if text.strip() else {}, "is_spent": False, "saved_at": now}
    draft, _is_created = Draft.objects.get_or_create(
        student=seat.member, assignment=seat.assignment, name=DRAFT_NAME, defaults=values
    )
    if draft.is_spent:
        Draft.objects.filter(pk=draft.pk).update(**values)


@transaction.atomic
def reopen_draft(seat: Seat, *, now: datetime) -> None:
    """Call after a submission has spent the draft: its text is needed until it completes, and files may remain."""
    member_lock(seat.member)
    if pending := get_active_pending(seat, now):
        open_draft(seat, text=pending.text, now=now)
    elif get_draft_uploads(seat).exists():
        open_draft(seat, now=now)


@transaction.atomic
def close_draft(student_id: int, assignment_id: UUID, *, submitted_text: str = "") -> None:
    """Spend the draft if it has no files, and no text other than `submitted_text`."""
    member_lock(Enrolment(pk=student_id))
    owner = {"student": student_id, "assignment": assignment_id}
    draft = Draft.objects.filter(**owner, name=DRAFT_NAME, is_spent=False).first()
    if draft and draft.answers.get("text", "").strip() in ("", submitted_text.strip()):
        draft.is_spent = not DraftUpload.objects.filter(**owner).exists()
        draft.save(update_fields=["is_spent"])
