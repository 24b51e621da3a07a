from uuid import UUID

from django.contrib import messages
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.http import back
from fairmark.courses.policy import ANYONE, INSTRUCTORS, STUDENTS, Seat, seat_or_404
from fairmark.submissions.anonymity import anonymity_of
from fairmark.submissions.copies import original_release
from fairmark.submissions.downloads import download, ready_reviewer_file
from fairmark.submissions.models import File
from fairmark.submissions.selectors import get_draft_uploads, own_submissions, own_version, submissions_in_sight


def original_file(request: Request, assignment_id: UUID, file_id: int) -> FileResponse:
    """A file under its own name, for its authors and for staff."""
    file = _file_or_404(seat_or_404(request.user, assignment_id, ANYONE), file_id)
    return download(file.content, name=file.name)


def copy_file(request: Request, assignment_id: UUID, file_id: int) -> FileResponse:
    """Exactly what a reviewer downloads, for the file's authors and for staff."""
    file = ready_reviewer_file(_file_or_404(seat_or_404(request.user, assignment_id, ANYONE), file_id))
    return download(file.content, name=file.name)


def download_draft_file(request: Request, assignment_id: UUID, draft_upload_id: int) -> FileResponse:
    """For the draft's owner alone. It needs a session or a token: the draft's ticket cannot read."""
    uploads = get_draft_uploads(seat_or_404(request.user, assignment_id, STUDENTS))
    upload = get_object_or_404(uploads.exclude(content=""), pk=draft_upload_id)
    return download(upload.content, name=upload.name)


@require_POST
def release_file(request: Request, assignment_id: UUID, file_id: int) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    file = _file_or_404(seat, file_id)
    original_release(seat, file)
    messages.success(request, _("Reviewers now get “%(name)s”, under a neutral name.") % {"name": file.name})
    return back(request, reverse("version-work", args=[assignment_id, file.version_id]))


def anonymity(request: Request, assignment_id: UUID) -> HttpResponse:
    """The part of the assignment page that asks for itself again until the cleaning has ended."""
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    found = anonymity_of(seat, own_version(seat))
    context = {"seat": seat, "phase": seat.phase(request.received_at), "anonymity": found}
    return render(request, "submissions/_anonymity.html", context)


def _file_or_404(seat: Seat, file_id: int) -> File:
    readable = submissions_in_sight(seat) if seat.member.is_staff else own_submissions(seat)
    file = get_object_or_404(File.objects.select_related("version"), pk=file_id)
    if not readable.filter(pk=file.version.submission_id).exists():
        raise Http404
    return file
