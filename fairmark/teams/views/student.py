"""A student's own team. Nothing here names a classmate who has not invited them or joined them."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.forms import posted, refusals_shown_in
from fairmark.courses.policy import STUDENTS, seat_or_404
from fairmark.teams import forming
from fairmark.teams.forms import InvitationForm
from fairmark.teams.standing import own_team


def team(request: Request, assignment_id: UUID) -> HttpResponse:
    seat, now = seat_or_404(request.user, assignment_id, STUDENTS), request.received_at
    if (own := own_team(seat, now)) is None:
        return redirect("assignment", assignment_id)
    form = InvitationForm(posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            forming.invitation_send(seat, **form.cleaned_data, now=now)
            messages.success(
                request, _("If a classmate has that address, they will find your invitation on this assignment.")
            )
            return redirect("own-team", assignment_id)
    return render(request, "teams/own.html", {"seat": seat, "team": own, "form": form})


def invitation(request: Request, assignment_id: UUID, invitation_id: int) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    invited = forming.invitations_to(seat).filter(pk=invitation_id).first()
    if invited is None:
        messages.info(request, _("That invitation has been answered or taken back."))
    elif request.method != "POST":
        offer = forming.offer_of(seat, invited, request.received_at)
        return render(request, "teams/invitation.html", {"seat": seat, "invitation": invited, "offer": offer})
    elif "decline" in request.POST:
        forming.invitation_decline(invited)
    else:
        forming.invitation_accept(seat, invited, seen_key=request.POST.get("key", ""), now=request.received_at)
        messages.success(request, _("You have joined the team."))
    return redirect("assignment", assignment_id)


@require_POST
def cancel(request: Request, assignment_id: UUID, invitation_id: int) -> HttpResponse:
    forming.invitation_cancel(seat_or_404(request.user, assignment_id, STUDENTS), invitation_id)
    return redirect("own-team", assignment_id)


@require_POST
def leave(request: Request, assignment_id: UUID, team_id: int) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    forming.team_leave(seat, team_id=team_id, now=request.received_at)
    return redirect("own-team", assignment_id)
