"""Endpoints for the submission form's script. The draft's ticket authorises them, and no reply contains the draft."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.accounts.models import User
from fairmark.common.errors import Refused
from fairmark.common.forms import cleaned_or_refused
from fairmark.courses.policy import STUDENTS, Seat, seat_or_404
from fairmark.drafts.tickets import Ticket, TooOld
from fairmark.submissions.draft_state import DRAFT_NAME
from fairmark.submissions.forms import ChunkForm, DraftUploadForm
from fairmark.submissions.models import PendingSubmission
from fairmark.submissions.pending import cancel_pending
from fairmark.submissions.pending_status import describe_failure, describe_receipt
from fairmark.submissions.selectors import own_version
from fairmark.submissions.services import SUPERSEDED
from fairmark.submissions.uploads import remove_uploads
from fairmark.workflows.handing_in import receive_upload, update_pending


def require_ticket(view: Callable[[Request, Seat], dict[str, Any]]) -> Callable[[Request], HttpResponse]:
    """Pass the seat of the ticket's holder to `view`, and return its result or its refusal as JSON."""

    @login_not_required
    @csrf_exempt  # no cookie authorises the request
    @require_POST
    @wraps(view)
    def wrapper(request: Request) -> HttpResponse:
        try:
            return JsonResponse(view(request, _get_ticket_seat(request)))
        except Refused as refusal:
            return JsonResponse({"detail": str(refusal)}, status=409)

    return wrapper


def _get_ticket_seat(request: Request) -> Seat:
    ticket = Ticket.read(request.POST.get("draft_ticket", ""))
    if ticket is None or ticket.name != DRAFT_NAME:
        raise TooOld
    ticket.require_valid(request.received_at)
    return seat_or_404(User.objects.get(enrolments=ticket.student), UUID(ticket.assignment), STUDENTS)


@require_ticket
def upload_file(request: Request, seat: Seat) -> dict[str, Any]:
    """Without a `chunk`, start the upload or report the offset to resume from."""
    form = (ChunkForm if "offset" in request.POST else DraftUploadForm)(request.POST, request.FILES)
    upload = receive_upload(seat, **cleaned_or_refused(form), now=request.received_at)
    return {"received_size": upload.received_size, "is_complete": upload.is_complete, "error": upload.error}


@require_ticket
def remove_file(request: Request, seat: Seat) -> dict[str, Any]:
    remove_uploads(seat, [cleaned_or_refused(DraftUploadForm(request.POST))["reference"]], now=request.received_at)
    return {}


@require_ticket
def update_pending_submission(request: Request, seat: Seat) -> dict[str, Any]:
    """Check or cancel the pending submission with the posted `digest`, which only a signed-in page is given."""
    digest, states = request.POST.get("digest", ""), PendingSubmission.State
    if request.POST.get("action") == "cancel":
        cancel_pending(seat, digest)
    pending = update_pending(seat, now=request.received_at)
    if pending is None or pending.digest != digest:
        return {"state": states.FAILED, "detail": f"{_('This was not submitted.')} {SUPERSEDED}"}
    if pending.state == states.FAILED:
        return {"state": pending.state, "detail": describe_failure(seat, pending)}
    if pending.state == states.COMPLETED:
        version = own_version(seat) if request.user.pk == seat.member.user_id else None
        messages.success(request, describe_receipt(version) if version else _("Your work is in. Sign in to see it."))
    return {"state": pending.state}
