from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from fairmark.accounts.http import Request
from fairmark.common.forms import refusals_shown_in
from fairmark.common.http import PAGE_SIZE
from fairmark.courses.policy import INSTRUCTORS, Seat, seat_or_404
from fairmark.courses.rubrics import MAX_CRITERIA
from fairmark.rubrics.design import design_of, reusable
from fairmark.rubrics.forms import RubricForm, form_rearranged, form_sent, form_showing
from fairmark.rubrics.reweighting import preview_of
from fairmark.rubrics.services import is_in_use, rubric_change


def edit(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    if request.method != "POST":
        return _opened(request, seat)
    if "rearrange" in request.POST:
        return _page(request, seat, form_rearranged(request.POST), is_unsaved=True)
    form = form_sent(request.POST, version_token=design_of(seat.assignment.rubric).stamp)
    if form.is_valid():
        design = form.design()
        is_previewed = request.POST.get("previewed") == design.stamp
        if not is_previewed and (preview := preview_of(seat.assignment, design, most_listed=PAGE_SIZE)):
            return _page(request, seat, form, preview=preview, previewed=design.stamp)
        with refusals_shown_in(form):
            # The service compares the token again under its own lock, so the preview above blocks no writer.
            rubric_change(seat, design, seen=form.stamp)
            messages.success(request, _("The rubric has been saved."))
            return redirect("rubric", assignment_id)
    return _page(request, seat, form)


def _opened(request: Request, seat: Seat) -> HttpResponse:
    """Reuse only fills the editor, so that it is saved, and refused, like any other change."""
    design = design_of(seat.assignment.rubric)
    if "reuse" not in request.GET:
        return _page(request, seat, form_showing(design, version_token=design.stamp))
    try:
        source = forms.ModelChoiceField(reusable(seat)).clean(request.GET["reuse"])
    except forms.ValidationError:
        raise Http404 from None
    return _page(
        request, seat, form_showing(design.reusing(source.rubric), version_token=design.stamp), is_unsaved=True
    )


def _page(request: Request, seat: Seat, form: RubricForm, **more: object) -> HttpResponse:
    others = reusable(seat).order_by("course__title", "course", "reviews_close_at")
    context = {
        "seat": seat,
        "form": form,
        "is_in_use": is_in_use(seat.assignment),
        "can_add": len(form.rows) < MAX_CRITERIA,
        "reusable": others.values("pk", "title", "course__title"),
    }
    return render(request, "rubrics/edit.html", context | more)
