"""Who would move under other settings."""

from decimal import Decimal
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models.functions import Abs, Coalesce
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.forms import cleaned_or_refused, posted, refusals_shown_in
from fairmark.common.http import page_of, search_words
from fairmark.common.numbers import MAX_SCALE
from fairmark.common.searching import Folded
from fairmark.common.sorting import sorted_query
from fairmark.courses.policy import INSTRUCTORS, seat_or_404
from fairmark.courses.selectors import named
from fairmark.grading.draft import draft_of
from fairmark.grading.views.runs import run_context
from fairmark.insights.forms import ApplyForm, GradingSettingsForm, TrialAnchorForm, current_settings, differences
from fairmark.insights.models import Trial
from fairmark.insights.plots import moves_plot
from fairmark.insights.trials import basis_of, own_trial, settings_of, trial_apply, trial_request
from fairmark.insights.views.polling import job_progress

SORTS: dict[str, Any] = {
    "size": Coalesce(Abs("change"), Decimal(MAX_SCALE)),  # to gain or lose a grade altogether is the largest move
    "name": Folded("student__name"),
    "place": "place_before",
    **{name: name for name in ("before", "after", "change")},
}


@serialize_edits
def what_if(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    assignment = seat.assignment
    draft, trial = draft_of(assignment), own_trial(seat)
    current = current_settings(assignment, draft)
    tried = settings_of(trial) if trial else {}
    form = GradingSettingsForm(posted(request), initial=current | (_suggested(request) or tried))
    anchor = {name: getattr(trial, name, None) for name in TrialAnchorForm.base_fields}
    anchor_form = TrialAnchorForm(posted(request), initial=anchor, max_grade=draft.curve.top if draft else None)
    if form.is_valid() and anchor_form.is_valid():
        with refusals_shown_in(form):
            trial_request(seat, form.cleaned_data, **anchor_form.cleaned_data, now=request.received_at)
            return redirect("what-if", assignment_id)
    context = {"seat": seat, "form": form, "anchor_form": anchor_form, "draft": draft, **run_context(assignment, draft)}
    if draft and trial and request.method != "POST" and not _suggested(request):
        basis = basis_of(assignment, draft, is_up_to_date=not context["is_out_of_date"])
        context |= {"trial": trial, "is_overtaken": trial.basis != basis}
        context |= {"differences": differences(current, tried), **_moves(request, trial)}
    return render(request, "insights/what_if.html", context)


def progress(request: Request, assignment_id: UUID) -> HttpResponse:
    trial = own_trial(seat_or_404(request.user, assignment_id, INSTRUCTORS))
    return job_progress(request, trial.job if trial else None)


@require_POST
def apply(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    trial_apply(seat, **cleaned_or_refused(ApplyForm(request.POST)), now=request.received_at)
    messages.success(request, _("The changes are applied. Students see none of them until you publish."))
    return redirect("grades", assignment_id)


def _suggested(request: Request) -> dict[str, str]:
    """Settings that a link fills in."""
    return {name: request.GET.get(name, "") for name in GradingSettingsForm.base_fields if name in request.GET}


def _moves(request: Request, trial: Trial) -> dict[str, Any]:
    if trial.finished_at is None:
        return {}
    moves = trial.moves.filter(named(search_words(request), "student__")).select_related("student")
    moves, sort = sorted_query(request, moves, SORTS, default="-size")
    return {"outcome": trial.outcome, "page": page_of(request, moves), "sort": sort, "plot": moves_plot(trial.outcome)}
