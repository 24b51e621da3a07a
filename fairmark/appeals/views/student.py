"""What an author can say about their grade and their reviews."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.appeals.forms import AppealForm, ReportForm
from fairmark.appeals.policy import grade_or_404, received_or_404
from fairmark.appeals.selectors import right_to_appeal
from fairmark.appeals.services import appeal_create
from fairmark.common.forms import posted, refusals_shown_in
from fairmark.courses.policy import STUDENTS, seat_or_404
from fairmark.reviews.author_services import review_mark_helpful, review_report


def appeal(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    grade, form = grade_or_404(seat), AppealForm(posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            appeal_create(seat, **form.cleaned_data, now=request.received_at)
            messages.success(request, _("Your appeal has been sent. The answer will appear on this page."))
            return redirect("assignment", assignment_id)
    right = right_to_appeal(seat, grade, request.received_at)
    return render(request, "appeals/appeal.html", {"seat": seat, "form": form, "right": right, "grade": grade})


@require_POST
def mark_helpful(request: Request, assignment_id: UUID, label: int) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    is_helpful = "undo" not in request.POST
    review_mark_helpful(received_or_404(seat, label), is_helpful=is_helpful)
    if not request.htmx:
        return redirect("assignment", assignment_id)
    return render(
        request, "grading/_feedback.html#helpful_form", {"seat": seat, "label": label, "is_helpful": is_helpful}
    )


def report(request: Request, assignment_id: UUID, label: int) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    review, form = received_or_404(seat, label), ReportForm(posted(request))
    if form.is_valid():
        review_report(review, **form.cleaned_data, now=request.received_at)
        messages.success(
            request,
            _("That review has been reported already.") if review.report else _("Staff will look at that review."),
        )
        return redirect("assignment", assignment_id)
    context = {"seat": seat, "label": label, "comment": review.comment_for_authors, "form": form}
    return render(request, "appeals/report.html", context)
