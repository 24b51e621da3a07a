"""Handing in work, which under an extension can replace work that has been reviewed."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from django.core.files.base import File as Upload
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from fairmark.common.arrival import MAX_CREDIT_SECONDS
from fairmark.courses.audit import audit
from fairmark.courses.policy import Seat
from fairmark.reviews.models import Review, StaffGrade
from fairmark.reviews.withdrawing import reviews_withdraw
from fairmark.submissions.models import DraftUpload, File, PendingSubmission, Submission, Version
from fairmark.submissions.pending import complete_pending, fail_pending, submit_references
from fairmark.submissions.references import FileReference
from fairmark.submissions.selectors import get_pending
from fairmark.submissions.services import submission_save
from fairmark.submissions.uploads import UploadRejectedError, append_chunk, start_upload


def work_hand_in(
    seat: Seat, *, text: str, uploads: Sequence[Upload[bytes]] = (), kept: Sequence[File] = (), now: datetime
) -> Version:
    if_replaced = partial(_withdraw_assessments, seat)
    return submission_save(seat, text=text, uploads=uploads, kept=kept, if_replaced=if_replaced, now=now)


def submit_draft(
    seat: Seat,
    *,
    text: str,
    files: Sequence[FileReference] = (),
    uploads: Sequence[Upload[bytes]] = (),
    kept: Sequence[File] = (),
    now: datetime,
) -> Version | PendingSubmission:
    """Like `work_hand_in`, with the draft's `files` too, which may still be uploading."""
    if_replaced = partial(_withdraw_assessments, seat)
    result = submit_references(
        seat, text=text, references=files, uploads=uploads, kept=kept, if_replaced=if_replaced, now=now
    )
    if uploads and isinstance(result, Version) and result.received_at == now:
        _audit_upload_across_deadline(seat, result)
    return result


def receive_upload(
    seat: Seat, reference: FileReference, *, offset: int = 0, chunk: Upload[bytes] | None = None, now: datetime
) -> DraftUpload:
    """Start or resume an upload, or append `chunk`. The last chunk of a pending submission creates its version."""
    try:
        if chunk is None:
            upload = start_upload(seat, reference, now=now)
        else:
            upload = append_chunk(seat, reference, offset=offset, chunk=chunk, now=now)
    except UploadRejectedError as error:
        if (pending := get_pending(seat)) and reference in pending.references:
            fail_pending(pending, str(error))
        raise
    if upload.is_complete:
        update_pending(seat, now=now)
    return upload


def update_pending(seat: Seat, *, now: datetime) -> PendingSubmission | None:
    return complete_pending(seat, if_replaced=partial(_withdraw_assessments, seat), now=now)


def update_all_pending() -> None:
    """Periodic task: expire pending submissions, and complete any whose last request was interrupted by a crash."""
    unfinished = PendingSubmission.objects.filter(state=PendingSubmission.State.PENDING)
    for pending in unfinished.select_related("student", "assignment__course").order_by("received_at"):
        extension = pending.assignment.extensions.filter(student=pending.student).first()
        update_pending(Seat(pending.assignment, pending.student, extension), now=timezone.now())


def _audit_upload_across_deadline(seat: Seat, version: Version) -> None:
    """A multipart request declares no digest, so its last bytes may have been written after the deadline."""
    due_at = seat.schedule.submissions_due_at
    overrun_seconds = int((timezone.now() - due_at).total_seconds())
    if version.received_at < due_at and overrun_seconds > MAX_CREDIT_SECONDS:
        message = _("Version %(number)s began uploading on time, and finished %(seconds)s seconds after the deadline.")
        audit(seat, message % {"number": version.number, "seconds": overrun_seconds})


def _withdraw_assessments(seat: Seat, version: Version) -> None:
    """The reviews and staff grade of the replaced version must not grade `version`."""
    is_assessed = Q(reviews__isnull=False) | Q(staff_grade__isnull=False)
    if not Submission.objects.filter(is_assessed, pk=version.submission_id).exists():
        return
    withdrawn = reviews_withdraw(Review.objects.filter(submission=version.submission_id))
    ungraded = StaffGrade.objects.filter(submission=version.submission_id).delete()[0]
    if withdrawn or ungraded:
        counts = {"reviews": withdrawn, "grades": ungraded}
        audit(seat, _("Replaced their work. Withdrawn: reviews %(reviews)s, staff grades %(grades)s.") % counts)
