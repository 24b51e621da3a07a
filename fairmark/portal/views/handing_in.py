import json
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.errors import Refused
from fairmark.common.forms import posted, refusals_shown_in
from fairmark.courses.policy import STUDENTS, Seat, seat_or_404
from fairmark.courses.schedule import Phase
from fairmark.drafts import views as draft_views
from fairmark.drafts.pages import FormDraft, keeps_drafts
from fairmark.submissions.draft_state import DRAFT_NAME, reopen_draft
from fairmark.submissions.forms import SubmissionForm, parse_listed_files
from fairmark.submissions.lateness import late_offer
from fairmark.submissions.limits import FILE_LIMITS
from fairmark.submissions.models import PendingSubmission, Version
from fairmark.submissions.pending import get_missing_references
from fairmark.submissions.pending_status import describe_pending, describe_receipt
from fairmark.submissions.references import IMAGE_NAME_PATTERN
from fairmark.submissions.selectors import get_active_pending, get_draft_uploads, own_version
from fairmark.submissions.uploads import remove_uploads
from fairmark.workflows.handing_in import submit_draft


@keeps_drafts
def submit(request: Request, assignment_id: UUID) -> HttpResponse:
    seat, now = seat_or_404(request.user, assignment_id, STUDENTS), request.received_at
    phase, late, pending = seat.phase(now), late_offer(seat, now), get_active_pending(seat, now)
    if request.method != "POST" and phase is not Phase.SUBMITTING and not late and not pending:
        return redirect("assignment", assignment_id)
    current = own_version(seat)
    form = SubmissionForm(posted(request), request.FILES or None, current=current, pending=pending)
    draft = FormDraft(request, seat, form, name=DRAFT_NAME, fields=["text"])
    if form.is_valid():
        with refusals_shown_in(form):
            with draft.handing_in():
                result = submit_draft(seat, **form.work(), now=now)
            if isinstance(result, Version) and (unticked := form.get_unticked_files()):
                remove_uploads(seat, unticked, now=now)
            reopen_draft(seat, now=now)
            return _respond_to_submission(request, seat, result)
    draft_context = draft.shown()
    if form.is_bound and _prefers_json(request):
        detail = " ".join(str(error) for errors in form.errors.values() for error in errors)
        revisions = {"draft_base": draft_context["base"], "draft_told": draft_context.get("told", "")}
        return JsonResponse({"detail": detail} | revisions, status=409)
    context = {"seat": seat, "phase": phase, "late": late, "form": form, "current": current, "draft": draft_context}
    context |= {
        "draft_uploads": list(get_draft_uploads(seat)),
        "pending": pending and _serialize_pending(seat, pending),
        "kept_sizes": json.dumps({file.key: file.size for file in current.file_list} if current else {}),
        "file_limits": FILE_LIMITS,
        "image_name_pattern": IMAGE_NAME_PATTERN,
    }
    return render(request, "submissions/submit.html", context)


@require_POST
def discard_draft(request: Request, assignment_id: UUID) -> HttpResponse:
    """Discard the draft's text and the files that the page listed. A file since chosen in another tab stays."""
    seat, now = seat_or_404(request.user, assignment_id, STUDENTS), request.received_at
    if get_active_pending(seat, now):
        raise Refused(_("This draft is part of a submission that is still uploading. Stop sending it first."))
    listed_files = parse_listed_files(request.POST)
    response = draft_views.discard(request)
    remove_uploads(seat, listed_files, now=now)
    reopen_draft(seat, now=now)
    return response


def _respond_to_submission(request: Request, seat: Seat, result: Version | PendingSubmission) -> HttpResponse:
    if isinstance(result, Version):
        messages.success(request, describe_receipt(result))
    elif _prefers_json(request):
        return JsonResponse(_serialize_pending(seat, result), status=202)
    return redirect("assignment", seat.assignment.pk)


def _prefers_json(request: Request) -> bool:
    return request.get_preferred_type(["text/html", "application/json"]) == "application/json"


def _serialize_pending(seat: Seat, pending: PendingSubmission) -> dict[str, Any]:
    return {
        "digest": pending.digest,
        "detail": describe_pending(seat, pending),
        "file_digests": [reference.digest for reference in pending.references],
        "missing_digests": [reference.digest for reference in get_missing_references(seat, pending.references)],
    }
