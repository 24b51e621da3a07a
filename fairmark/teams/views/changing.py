"""The instructor proposes teams, reads what that would do, and confirms."""

from collections.abc import Sequence
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.errors import Invalid, Refused
from fairmark.common.forms import cleaned_or_refused, refusals_shown_in
from fairmark.common.http import PAGE_SIZE
from fairmark.courses.policy import INSTRUCTORS, Seat, seat_or_404
from fairmark.teams.forms import EarlierForm, FileForm, GroupingForm, MoveForm, RandomForm, RosterForm
from fairmark.teams.late_window import find_students_needing_extension
from fairmark.teams.moving import obstacle_to_moving, students_move
from fairmark.teams.planning import Group, gaining_time, groups_signed, groups_unsigned, plan_of

WAYS: dict[str, type[GroupingForm]] = {
    "random": RandomForm,
    "file": FileForm,
    "roster": RosterForm,
    "earlier": EarlierForm,
}


def make(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    if obstacle_to_moving(seat.assignment):
        return redirect("teams", assignment_id)
    forms = {way: kind(seat.assignment) for way, kind in WAYS.items()}
    if (way := request.POST.get("way", "")) in WAYS:
        form = forms[way] = WAYS[way](seat.assignment, request.POST, request.FILES)
        if form.is_valid():
            with refusals_shown_in(form):
                return _preview(request, seat, *form.proposal())
    return render(request, "teams/make.html", {"seat": seat, "forms": forms})


@require_POST
def move(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    form = MoveForm(seat.assignment, request.POST)
    cleaned_or_refused(form)
    return _preview(request, seat, *form.proposal())


@require_POST
def confirm(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    try:
        groups = groups_unsigned(seat.assignment, request.POST.get("groups", ""))
    except Invalid as refusal:
        messages.error(request, str(refusal))
        return redirect("teams", assignment_id)
    if "show_all" in request.POST:
        return _preview(request, seat, groups)
    try:
        students_move(seat, groups, previewed_key=request.POST.get("key", ""))
    except Refused as refusal:
        return _preview(request, seat, groups, [str(refusal)])
    messages.success(request, _("The teams have been saved."))
    return redirect("teams", assignment_id)


def _preview(request: Request, seat: Seat, groups: list[Group], notes: Sequence[str] = ()) -> HttpResponse:
    if obstacle_to_moving(seat.assignment):
        return redirect("teams", seat.assignment.pk)
    try:
        plan = plan_of(seat.assignment, groups)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("teams", seat.assignment.pk)
    size = seat.assignment.team_size
    doubtful_first = sorted(plan.outcomes, key=lambda one: not (len(one.members) > size or one.has_barred_pair))
    context = {
        "seat": seat,
        "plan": plan,
        "notes": notes,
        "groups": groups_signed(seat.assignment, groups),
        "shown": doubtful_first if "show_all" in request.POST else doubtful_first[:PAGE_SIZE],
        "too_large": sum(len(one.members) > size for one in plan.outcomes),
        "with_barred_pair": sum(one.has_barred_pair for one in plan.outcomes),
        "gaining_time": gaining_time(seat.assignment, plan),
        "needing_extension": find_students_needing_extension(seat.assignment, plan, request.received_at),
    }
    return render(request, "teams/preview.html", context)
