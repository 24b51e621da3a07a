"""What the script on a reviewer's page calls."""

from uuid import UUID

from django.http import JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.errors import Invalid, Refused
from fairmark.common.forms import cleaned_or_refused
from fairmark.reviews.policy import own_review_or_404
from fairmark.viewer.forms import CommentForm, CommentKeyForm
from fairmark.viewer.rendering.isolation import Busy
from fairmark.viewer.rows import thread
from fairmark.viewer.services import ChangedElsewhere, comment_delete, comment_place


@require_POST
def save(request: Request, review_id: UUID) -> JsonResponse:
    seat, review = own_review_or_404(request.user, review_id)
    try:
        comment = comment_place(seat, review, **cleaned_or_refused(CommentForm(request.POST)), now=request.received_at)
    except Refused as refusal:
        return _refusal(refusal)
    except Busy:
        return JsonResponse({"error": _("The server is busy. Save again in a moment.")}, status=429)
    return JsonResponse({"html": thread([comment], can_edit=True)})


@require_POST
def delete(request: Request, review_id: UUID) -> JsonResponse:
    seat, review = own_review_or_404(request.user, review_id)
    try:
        comment_delete(seat, review, **cleaned_or_refused(CommentKeyForm(request.POST)), now=request.received_at)
    except Refused as refusal:
        return _refusal(refusal)
    return JsonResponse({"html": ""})


def _refusal(refusal: Refused) -> JsonResponse:
    newer = {"revision": refusal.revision} if isinstance(refusal, ChangedElsewhere) else {}
    return JsonResponse({"error": str(refusal), **newer}, status=400 if isinstance(refusal, Invalid) else 409)
