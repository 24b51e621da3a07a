from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.errors import Refused
from fairmark.common.http import back
from fairmark.drafts.services import Outdated, Save, draft_discard, draft_save
from fairmark.drafts.tickets import Ticket, TooOld, user_mark


@login_not_required
@csrf_exempt  # no cookie gives the right to save: the ticket does
@require_POST
def save(request: Request) -> JsonResponse:
    try:
        ticket = _sent_ticket(request)
        draft = draft_save(ticket, Save.read(request.POST, ticket), now=request.received_at)
    except Outdated as outdated:
        return JsonResponse({"detail": str(outdated), "newer": outdated.revision}, status=409)
    except Refused as refusal:
        return JsonResponse({"detail": str(refusal)}, status=409)
    return JsonResponse({"revision": draft.revision})


@require_POST
def discard(request: Request) -> HttpResponse:
    ticket = _sent_ticket(request)
    if ticket.user_mark != user_mark(request.user):
        raise TooOld
    draft_discard(ticket, Save.read(request.POST, ticket), now=request.received_at)
    messages.success(request, _("The draft has been discarded."))
    return back(request)


def _sent_ticket(request: Request) -> Ticket:
    ticket = Ticket.read(request.POST.get("draft_ticket", ""))
    if ticket is None:
        raise TooOld
    ticket.require_valid(request.received_at)
    return ticket
