"""The curve's anchors, scale and letters."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.forms import posted, refusals_shown_in
from fairmark.common.http import back
from fairmark.courses.policy import INSTRUCTORS, seat_or_404
from fairmark.grading import curving
from fairmark.grading.forms import AnchorForm, FinalScaleForm, LettersForm
from fairmark.grading.letters import thresholds_written


@serialize_edits
def anchor_add(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    max_grade = curving.final_top(seat.assignment)
    form = AnchorForm(posted(request), max_grade=max_grade)
    if form.is_valid():
        with refusals_shown_in(form):
            curving.anchor_set(seat, **form.cleaned_data)
            return redirect("grades", assignment_id)
    return render(request, "grading/anchor.html", {"seat": seat, "form": form, "top": max_grade})


@require_POST
def anchor_remove(request: Request, assignment_id: UUID, anchor_id: int) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    if anchor := seat.assignment.anchors.filter(pk=anchor_id).first():
        curving.anchor_remove(seat, anchor)
    return back(request)


@serialize_edits
def final_scale(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    form = FinalScaleForm(posted(request), initial={"top": curving.final_top(seat.assignment)})
    if form.is_valid():
        curving.final_scale_set(seat, **form.cleaned_data)
        messages.success(request, _("Final grades are on the new scale."))
        return redirect("grades", assignment_id)
    return render(request, "grading/scale.html", {"seat": seat, "form": form})


@serialize_edits
def letters(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    max_grade = curving.final_top(seat.assignment)
    initial = {"written": thresholds_written(curving.thresholds_of(seat.assignment))}
    form = LettersForm(posted(request), initial=initial, max_grade=max_grade)
    if form.is_valid():
        with refusals_shown_in(form):
            curving.letters_set(seat, **form.cleaned_data)
            return redirect("grades", assignment_id)
    return render(request, "grading/letters.html", {"seat": seat, "form": form, "top": max_grade})
