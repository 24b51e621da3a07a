"""Resumable uploads into a student's draft. All state is in the database and `default_storage`."""

import hashlib
from collections.abc import Iterable
from datetime import datetime, timedelta
from tempfile import TemporaryFile

from django.core.files.base import File as Upload
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid, Refused
from fairmark.common.outages import FileMissing
from fairmark.courses.models import Enrolment, Extension
from fairmark.courses.policy import Seat
from fairmark.courses.schedule import Phase
from fairmark.courses.services.teams import NO_LONGER_ENROLLED, member_lock, members_lock
from fairmark.submissions.copies import content_of
from fairmark.submissions.draft_state import close_draft, open_draft
from fairmark.submissions.limits import (
    require_draft_capacity,
    require_unpackable,
    require_valid_chunk,
    require_within_limits,
)
from fairmark.submissions.models import DraftUpload, UploadChunk, storage_name
from fairmark.submissions.references import FileReference
from fairmark.submissions.selectors import get_active_pending, get_draft_uploads, get_submitted_files, may_hand_in_late

INCOMPLETE_RETENTION = timedelta(days=2)  # from the last chunk
COMPLETE_RETENTION = timedelta(days=30)  # from the student's last deadline


class UploadRejectedError(Invalid):
    """The complete file exceeds a limit, so uploading it again cannot succeed."""


def start_upload(seat: Seat, reference: FileReference, *, now: datetime) -> DraftUpload:
    """Create the upload, or return the existing one, whose `received_size` is the offset to resume from."""
    if upload := _find_upload(seat, reference):
        DraftUpload.objects.filter(pk=upload.pk).update(chosen_at=now)
        return finalize_upload(upload)
    require_within_limits("", [reference])
    if seat.phase(now) is not Phase.SUBMITTING and not may_hand_in_late(seat, now):
        pending = get_active_pending(seat, now)
        if pending is None or reference not in pending.references:
            raise Refused(_("Submissions are closed, so “%(name)s” was not uploaded.") % {"name": reference.name})
    return create_upload(seat, reference, now=now)


@transaction.atomic
def create_upload(seat: Seat, reference: FileReference, *, now: datetime) -> DraftUpload:
    if not member_lock(seat.member):
        raise Refused(str(NO_LONGER_ENROLLED))
    uploads = {upload.reference: upload for upload in get_draft_uploads(seat)}
    if reference in uploads:
        return uploads[reference]
    require_draft_capacity([*uploads, reference])
    open_draft(seat, now=now)
    return seat.member.draft_uploads.create(
        assignment=seat.assignment, chosen_at=now, updated_at=now, **vars(reference)
    )


def append_chunk(
    seat: Seat, reference: FileReference, *, offset: int, chunk: Upload[bytes], now: datetime
) -> DraftUpload:
    """Store `chunk` if `offset` equals `received_size`; otherwise ignore it, so that retries are idempotent."""
    upload = _find_upload(seat, reference)
    if upload is None:
        raise Refused(_("“%(name)s” is no longer in your draft. Attach it again.") % {"name": reference.name})
    if offset != upload.received_size or offset == upload.size:
        return finalize_upload(upload)
    require_valid_chunk(chunk.size, remaining_size=upload.size - offset)
    stored_name = default_storage.save(storage_name(), chunk)
    with transaction.atomic():
        is_appended = DraftUpload.objects.filter(pk=upload.pk, received_size=offset).update(
            received_size=offset + chunk.size, updated_at=now, error=""
        )
        if is_appended:
            upload.chunks.create(offset=offset, content=stored_name)
    if not is_appended:
        default_storage.delete(stored_name)
    return finalize_upload(_reload_upload(upload))


def finalize_upload(upload: DraftUpload) -> DraftUpload:
    """Once all chunks are stored, concatenate and verify them. Idempotent, so any later request recovers a crash."""
    if upload.is_complete or upload.received_size < upload.size:
        return upload
    chunk_names = list(upload.chunks.order_by("offset").values_list("content", flat=True))
    try:
        content_name = _concatenate_chunks(upload, chunk_names)
    except FileMissing:  # a concurrent request finalized the upload, or a restored backup lacks a chunk
        content_name, error = "", ""
    except UploadRejectedError:
        delete_uploads(DraftUpload.objects.filter(pk=upload.pk))
        raise
    else:
        message = _("What arrived of “%(name)s” differs from the file that you chose, so it was discarded.")
        error = "" if content_name else message % {"name": upload.name}
    with transaction.atomic():
        unfinalized = DraftUpload.objects.filter(pk=upload.pk, content="", chunks__content__in=chunk_names[:1])
        is_finalized = bool(_lock_uploads(DraftUpload.objects.filter(pk=upload.pk))) and unfinalized.update(
            content=content_name, received_size=upload.size if content_name else 0, error=error
        )
        if is_finalized:
            upload.chunks.all().delete()
    if is_finalized:
        _delete_stored_files(set(chunk_names) - {content_name})
    else:
        _delete_stored_files({content_name} - set(chunk_names))
    return _reload_upload(upload)


def _concatenate_chunks(upload: DraftUpload, chunk_names: list[str]) -> str:
    """Return the storage name of the whole file, or "" if its SHA-256 differs from `upload.digest`."""
    digest = hashlib.sha256()
    with Upload(TemporaryFile()) as concatenated:
        for name in chunk_names:
            with default_storage.open(name) as chunk:
                data = chunk.read()
            digest.update(data)
            concatenated.write(data)
        if digest.hexdigest() != upload.digest:
            return ""
        try:
            require_unpackable(upload.name, content_of(concatenated))
        except Invalid as error:
            raise UploadRejectedError(str(error), field=error.field) from None
        return chunk_names[0] if len(chunk_names) == 1 else default_storage.save(storage_name(), concatenated)


def remove_uploads(seat: Seat, references: Iterable[FileReference], *, now: datetime) -> None:
    """Remove files from the draft, unless the student's pending submission needs one of them."""
    removed = set(references)
    with transaction.atomic():
        member_lock(seat.member)
        pending = get_active_pending(seat, now)
        uploads = [upload for upload in get_draft_uploads(seat) if upload.reference in removed]
        for upload in uploads:
            if pending and upload.reference in pending.references:
                message = _("“%(name)s” is part of a submission that is still uploading. Stop sending it first.")
                raise Refused(message % {"name": upload.name})
        stored_names = _delete_rows(DraftUpload.objects.filter(pk__in=[upload.pk for upload in uploads]))
        close_draft(seat.member.pk, seat.assignment.pk)
    _delete_stored_files(stored_names)


def delete_uploads(uploads: QuerySet[DraftUpload]) -> None:
    """Delete the rows, then their stored files."""
    with transaction.atomic():
        owners = set(uploads.values_list("student", "assignment"))
        members_lock(Enrolment.objects.filter(pk__in=[student_id for student_id, _assignment_id in owners]))
        stored_names = _delete_rows(uploads)
        for student_id, assignment_id in owners:
            close_draft(student_id, assignment_id)
    _delete_stored_files(stored_names)


def delete_expired_uploads() -> None:
    """Periodic task."""
    now = timezone.now()
    cutoff = now - COMPLETE_RETENTION
    recent_extension = Extension.objects.filter(
        assignment=OuterRef("assignment"), student=OuterRef("student"), submissions_close_at__gte=cutoff
    )
    is_abandoned = Q(content="", updated_at__lt=now - INCOMPLETE_RETENTION)
    is_past_retention = (
        Q(updated_at__lt=cutoff, assignment__submissions_close_at__lt=cutoff)
        & (Q(assignment__late_until=None) | Q(assignment__late_until__lt=cutoff))
        & ~Exists(recent_extension)
    )
    expired = DraftUpload.objects.filter(is_abandoned | is_past_retention)
    for upload_id in list(expired.values_list("pk", flat=True)):
        delete_uploads(expired.filter(pk=upload_id))


def _find_upload(seat: Seat, reference: FileReference) -> DraftUpload | None:
    """A file that the student has already submitted yields an unsaved, complete upload."""
    if upload := get_draft_uploads(seat).filter(**vars(reference)).first():
        return upload
    if file := get_submitted_files(seat).filter(**vars(reference)).first():
        return DraftUpload(received_size=file.size, content=file.content.name, **vars(reference))
    return None


def _reload_upload(upload: DraftUpload) -> DraftUpload:
    """If a concurrent request has submitted or removed the upload, the client's next request reports that."""
    return DraftUpload.objects.filter(pk=upload.pk).first() or DraftUpload(**vars(upload.reference))


def _lock_uploads(uploads: QuerySet[DraftUpload]) -> list[DraftUpload]:
    return list(uploads.select_for_update(of=["self"]))


def _delete_rows(uploads: QuerySet[DraftUpload]) -> list[str]:
    """Return the storage names that the deleted rows held."""
    locked = _lock_uploads(uploads)
    chunk_names = list(UploadChunk.objects.filter(upload__in=locked).values_list("content", flat=True))
    DraftUpload.objects.filter(pk__in=[upload.pk for upload in locked]).delete()
    return [*chunk_names, *(upload.content.name or "" for upload in locked)]


def _delete_stored_files(names: Iterable[str]) -> None:
    for name in filter(None, names):
        default_storage.delete(name)
