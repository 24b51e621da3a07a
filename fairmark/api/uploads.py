"""Resumable uploads into a student's draft, through the same services as the submission form."""

from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from fairmark.api.bodies import as_posted, valid
from fairmark.api.operations import ApiRequest, cleaned, download, operation, sent
from fairmark.api.shapes import Shape, one_of, texts
from fairmark.courses.policy import STUDENTS, seat_or_404
from fairmark.submissions.forms import ChunkForm, DraftUploadForm
from fairmark.submissions.models import DraftUpload, PendingSubmission
from fairmark.submissions.pending import cancel_pending
from fairmark.submissions.selectors import get_active_pending, get_draft_uploads, get_pending
from fairmark.submissions.uploads import remove_uploads
from fairmark.submissions.views import download_draft_file
from fairmark.workflows.handing_in import receive_upload


class DraftUploadSerializer(Shape):
    id = serializers.IntegerField(allow_null=True, help_text="Null for a file that has already been submitted.")
    reference = serializers.CharField()
    received_size = serializers.IntegerField(help_text="The `offset` of the next chunk.")
    is_complete = serializers.BooleanField()
    error = serializers.CharField(help_text="Why the received chunks were discarded, if they were.")


class PendingSubmissionSerializer(Shape):
    state = one_of(PendingSubmission.State)
    received_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField()
    is_late = serializers.BooleanField()
    files = texts()
    error = serializers.CharField()


class DraftUploadsSerializer(Shape):
    uploads = DraftUploadSerializer(many=True)
    pending_submission = PendingSubmissionSerializer(allow_null=True)


@operation(gives=DraftUploadsSerializer)
def list_uploads(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Students: the files in your draft, and your latest submission that had to wait for its files."""
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    return {"uploads": get_draft_uploads(seat), "pending_submission": get_pending(seat)}


@operation(takes=DraftUploadForm, gives=DraftUploadSerializer)
def start_upload(request: ApiRequest, assignment_id: UUID) -> DraftUpload:
    """Students: start an upload, or get the offset from which to resume it."""
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    return receive_upload(seat, **cleaned(request), now=request.received_at)


@operation(takes=ChunkForm, gives=DraftUploadSerializer)
def append_chunk(request: ApiRequest, assignment_id: UUID) -> DraftUpload:
    """Students: append a chunk. One whose `offset` is not the upload's `received_size` is ignored."""
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    form = ChunkForm(as_posted(sent(request)), request.FILES)
    return receive_upload(seat, **valid(form), now=request.received_at)


@operation()
def remove_upload(request: ApiRequest, assignment_id: UUID, draft_upload_id: int) -> None:
    """Students: remove a file from your draft."""
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    upload = get_object_or_404(get_draft_uploads(seat), pk=draft_upload_id)
    remove_uploads(seat, [upload.reference], now=request.received_at)


@operation()
def cancel_submission(request: ApiRequest, assignment_id: UUID) -> None:
    """Students: cancel your submission that is waiting for its files, if there is one."""
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    if pending := get_active_pending(seat, request.received_at):
        cancel_pending(seat, pending.digest)


download_upload = download(download_draft_file, "application/octet-stream", "Students: a file in your draft.")
