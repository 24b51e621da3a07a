"""Submitting files by reference. The version is created once every referenced file has been uploaded."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from django.core.files.base import File as Upload
from django.db import transaction
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid, Refused
from fairmark.courses.policy import Seat
from fairmark.courses.schedule import Phase
from fairmark.courses.services.teams import NO_LONGER_ENROLLED, member_lock
from fairmark.submissions.draft_state import close_draft, open_draft
from fairmark.submissions.limits import require_within_limits
from fairmark.submissions.models import DraftUpload, File, PendingSubmission, Version
from fairmark.submissions.pending_status import EXPIRED
from fairmark.submissions.references import FileReference, exclude_replaced, is_replaced_by
from fairmark.submissions.selectors import (
    get_draft_uploads,
    get_pending,
    get_submitted_files,
    get_team_id,
    own_version,
)
from fairmark.submissions.services import (
    SUPERSEDED,
    ReplacementHandler,
    compute_digest,
    get_matching_pending,
    require_completable,
    require_open,
    require_replaceable,
    submission_save,
    version_digest,
)
from fairmark.submissions.uploads import create_upload, delete_uploads, finalize_upload, remove_uploads

PENDING_TIMEOUT = timedelta(hours=1)  # 50 MB takes 30 minutes at 30 kB/s


def submit_references(
    seat: Seat,
    *,
    text: str,
    references: Sequence[FileReference],
    uploads: Sequence[Upload[bytes]],
    kept: Sequence[File],
    if_replaced: ReplacementHandler,
    now: datetime,
) -> Version | PendingSubmission:
    """Submit `text`, the `kept` files, the draft files in `references` and the multipart `uploads`.

    A referenced file replaces an earlier one with the same name. Returns a `PendingSubmission` if one is incomplete.
    """
    attached = {
        FileReference(upload.size, compute_digest(upload), upload.name or "file") for upload in uploads if references
    }
    referenced = exclude_replaced(references)
    retained = [file for file in kept if not any(is_replaced_by(file, reference) for reference in referenced)]
    required = [*map(FileReference.from_file, retained), *(one for one in referenced if one not in attached)]
    current = own_version(seat) if references and seat.phase(now) is not Phase.SUBMITTING else None
    if current and current.digest == version_digest(text, [*required, *attached]):
        return current  # a retry of a request that arrived before the deadline
    files = _resolve_references(seat, required) if references else list(kept)
    if len(files) == len(required):
        version = submission_save(seat, text=text, uploads=uploads, kept=files, if_replaced=if_replaced, now=now)
        _delete_duplicate_uploads(seat, version)
        _remove_replaced_uploads(seat, references, now)
        return version
    if uploads:
        [missing, *_others] = get_missing_references(seat, required)
        message = _("“%(name)s” has not finished uploading. Attach it again, or untick it.")
        raise Invalid(message % {"name": missing.name}, field="uploads")
    _record_pending(seat, text, required, now)
    _remove_replaced_uploads(seat, references, now)
    # The last chunk may have arrived between `_resolve_references` and the commit of the pending submission.
    pending = complete_pending(seat, if_replaced=if_replaced, now=now)
    if pending is None or pending.state == PendingSubmission.State.FAILED:
        raise Refused(pending.error if pending else str(SUPERSEDED))
    completed = own_version(seat) if pending.state == PendingSubmission.State.COMPLETED else None
    return completed or pending


@transaction.atomic
def _record_pending(seat: Seat, text: str, references: Sequence[FileReference], now: datetime) -> None:
    """Replace the student's earlier pending submission. Repeating it after the deadline keeps the earlier time."""
    if not member_lock(seat.member):
        raise Refused(str(NO_LONGER_ENROLLED))
    digest, is_late = version_digest(text, references), seat.phase(now) is not Phase.SUBMITTING
    if is_late and get_matching_pending(seat, digest, now):
        return
    require_open(seat, now)
    require_within_limits(text, references)
    require_replaceable(seat, own_version(seat), is_late=is_late)
    open_draft(seat, text=text, now=now)
    for reference in get_missing_references(seat, references):
        upload = create_upload(seat, reference, now=now)
        # Otherwise `delete_expired_uploads` could delete an old, incomplete upload that is about to be resumed.
        DraftUpload.objects.filter(pk=upload.pk).update(updated_at=now)
    PendingSubmission.objects.update_or_create(
        student=seat.member,
        assignment=seat.assignment,
        defaults={
            "team_id": get_team_id(seat),
            "text": text,
            "files": list(map(str, references)),
            "digest": digest,
            "received_at": now,
            "is_late": is_late,
            "expires_at": now + PENDING_TIMEOUT,
            "state": PendingSubmission.State.PENDING,
            "error": "",
        },
    )


def complete_pending(seat: Seat, *, if_replaced: ReplacementHandler, now: datetime) -> PendingSubmission | None:
    """Create the version if all files have arrived, or record why that is no longer possible. Idempotent."""
    pending = get_pending(seat)
    if pending is None or pending.state != PendingSubmission.State.PENDING:
        return pending
    try:
        require_completable(seat, pending, now)
        references = pending.references
        uploads = [upload for upload in get_draft_uploads(seat) if upload.reference in references]
        for upload in uploads:
            finalize_upload(upload)
        files = _resolve_references(seat, references)
        if len(files) < len(references) and pending.is_active(now):
            return pending
        if len(files) < len(references) or any(upload.updated_at >= pending.expires_at for upload in uploads):
            raise Refused(str(EXPIRED))
        version = submission_save(
            seat, text=pending.text, kept=files, pending=pending, if_replaced=if_replaced, now=now
        )
    except Refused as error:
        fail_pending(pending, str(error))
    else:
        _delete_duplicate_uploads(seat, version)
        close_draft(seat.member.pk, seat.assignment.pk, submitted_text=version.text)
    return get_pending(seat)


def fail_pending(pending: PendingSubmission, error: str) -> None:
    """Has no effect if a concurrent request has completed or replaced `pending`."""
    PendingSubmission.objects.filter(
        pk=pending.pk, digest=pending.digest, received_at=pending.received_at, state=PendingSubmission.State.PENDING
    ).update(state=PendingSubmission.State.FAILED, error=error, text="")


def cancel_pending(seat: Seat, digest: str) -> None:
    """Cancel the pending submission with this `digest`. Its text and files stay in the draft."""
    if (pending := get_pending(seat)) and pending.digest == digest:
        fail_pending(pending, _("You stopped sending it."))


def get_missing_references(seat: Seat, references: Sequence[FileReference]) -> list[FileReference]:
    available = set(map(FileReference.from_file, _resolve_references(seat, references)))
    return [reference for reference in references if reference not in available]


def _resolve_references(seat: Seat, references: Sequence[FileReference]) -> list[File]:
    """Return a `File` for each reference whose content is stored; it is unsaved if it comes from the draft."""
    digests = [reference.digest for reference in references]
    # Uploads are read first, so that a file which a concurrent request moves to a version is found in either table.
    available = {
        upload.reference: File(content=upload.content.name, **vars(upload.reference))
        for upload in get_draft_uploads(seat).filter(digest__in=digests).exclude(content="")
    }
    available |= {FileReference.from_file(file): file for file in get_submitted_files(seat).filter(digest__in=digests)}
    return [available[reference] for reference in references if reference in available]


def _delete_duplicate_uploads(seat: Seat, version: Version) -> None:
    """Delete the draft files that `version` also has, as when one was attached again without scripts."""
    uploads = list(get_draft_uploads(seat))
    submitted = set(map(FileReference.from_file, version.file_list)) if uploads else set()
    if duplicate_ids := [upload.pk for upload in uploads if upload.reference in submitted]:
        delete_uploads(DraftUpload.objects.filter(pk__in=duplicate_ids))


def _remove_replaced_uploads(seat: Seat, references: Sequence[FileReference], now: datetime) -> None:
    """Only among `references`: a file chosen in another tab stays in the draft, whatever its name."""
    if replaced := set(references) - set(exclude_replaced(references)):
        with suppress(Refused):  # a concurrent submission needs one of them; this one has already been recorded
            remove_uploads(seat, replaced, now=now)
