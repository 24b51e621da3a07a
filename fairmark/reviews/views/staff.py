"""Staff read one submission with its reviews, and grade it."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.forms import cleaned_or_refused, posted, refusals_shown_in
from fairmark.common.http import back
from fairmark.courses.policy import STAFF, seat_or_404
from fairmark.reviews import staff_services
from fairmark.reviews.selectors import get_queue_reasons, reviews_for_staff, reviews_in_sight
from fairmark.reviews.staff_forms import RatingForm, StaffGradeForm
from fairmark.submissions.selectors import submissions_in_sight


@serialize_edits
def submission(request: Request, assignment_id: UUID, submission_id: int) -> HttpResponse:
    seat, now = seat_or_404(request.user, assignment_id, STAFF), request.received_at
    work = get_object_or_404(submissions_in_sight(seat).select_related("staff_grade", "current"), pk=submission_id)
    given = getattr(work, "staff_grade", None)
    form = StaffGradeForm(posted(request), given=given, work=work)
    if form.is_valid():
        with refusals_shown_in(form):
            staff_services.staff_grade_set(seat, work, **form.cleaned_data, now=now)
            messages.success(request, _("Saved the grade for %(authors)s.") % {"authors": work.authors})
            return redirect("submission", assignment_id, submission_id)
    queue_reasons = get_queue_reasons(seat, now)
    context = {
        "seat": seat,
        "phase": seat.phase(now),
        "submission": work,
        "versions": work.versions.order_by("-number").prefetch_related("files"),
        "reviews": reviews_for_staff(work),
        "staff_grade": given,
        "staff_grades": [given],
        "form": form,
        "queue_reason": queue_reasons.get(work.pk),
        "next_in_queue": next((pk for pk in queue_reasons if pk != work.pk), None),
    }
    return render(request, "reviews/submission.html", context)


@require_POST
@serialize_edits
def remove_grade(request: Request, assignment_id: UUID, submission_id: int) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    work = get_object_or_404(submissions_in_sight(seat).select_related("staff_grade"), pk=submission_id)
    if StaffGradeForm(request.POST, given=getattr(work, "staff_grade", None)).is_stale:
        messages.error(request, _("The staff grade changed after you opened the page, so it was not removed."))
    else:
        staff_services.staff_grade_remove(seat, work)
        messages.success(request, _("Removed the staff grade."))
    return redirect("submission", assignment_id, submission_id)


@require_POST
def accept_decline(request: Request, assignment_id: UUID, review_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    review = get_object_or_404(reviews_in_sight(seat), pk=review_id)
    staff_services.decline_accept(seat, review, accepted="undo" not in request.POST)
    return back(request)


@require_POST
def hide(request: Request, assignment_id: UUID, review_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    review = get_object_or_404(reviews_in_sight(seat), pk=review_id)
    is_hidden = "show" not in request.POST
    staff_services.review_hide(seat, review, is_hidden=is_hidden)
    if request.htmx:
        return render(
            request, "reviews/_for_staff.html#visibility_form", {"seat": seat, "review": review, "is_hidden": is_hidden}
        )
    return back(request)


@require_POST
def rate(request: Request, assignment_id: UUID, review_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    review = get_object_or_404(reviews_in_sight(seat), pk=review_id)
    staff_services.review_rate(seat, review, **cleaned_or_refused(RatingForm(request.POST)))
    return render(request, "reviews/_for_staff.html#rating_saved") if request.htmx else back(request)
