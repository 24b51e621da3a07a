from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.forms import posted, refusals_shown_in
from fairmark.courses.policy import STUDENTS, require_reviewing, seat_or_404
from fairmark.courses.schedule import Phase
from fairmark.drafts.pages import FormDraft, keeps_drafts
from fairmark.practice.selectors import next_sample
from fairmark.reviews.allocation import review_claim
from fairmark.reviews.forms import DeclineForm, ReviewForm
from fairmark.reviews.marks import with_marks
from fairmark.reviews.models import Review
from fairmark.reviews.policy import own_review_and_list_or_404, own_review_or_404, reviewed_file_or_404
from fairmark.reviews.services import review_decline, review_submit
from fairmark.reviews.standing import predict_decline_outcome
from fairmark.submissions.downloads import download
from fairmark.submissions.selectors import require_may_start_reviewing


@require_POST
def start(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    require_reviewing(seat, request.received_at)
    if sample := next_sample(seat):
        require_may_start_reviewing(seat, request.received_at)
        return redirect("practise", assignment_id, sample.pk)
    claimed = review_claim(seat, now=request.received_at)
    return redirect("review", claimed.pk) if claimed else redirect("assignment", assignment_id)


@keeps_drafts
def edit(request: Request, review_id: UUID) -> HttpResponse:
    seat, review, reviews = own_review_and_list_or_404(request.user, review_id)
    with_marks([review], seat.assignment.rubric)
    form = ReviewForm(posted(request), assignment=seat.assignment, review=review, reviews=reviews)
    draft = FormDraft(
        request, seat, form, name=review.draft_name, fields=form.answer_names, extras=form.ranking_draft()
    )
    if form.is_valid():
        with refusals_shown_in(form):
            with transaction.atomic(), draft.handing_in():
                review_submit(
                    seat,
                    review.number,
                    comment=form.cleaned_data["comment"],
                    points=form.points(),
                    criterion_comments=form.given_comments(),
                    places=form.places(),
                    now=request.received_at,
                )
            messages.success(request, _("Your review of %(work)s is in.") % {"work": review.label})
            return redirect("assignment", review.assignment_id)
    is_open = seat.phase(request.received_at) is Phase.REVIEWING and not seat.course.archived_at
    context = {
        "seat": seat,
        "is_open": is_open,
        "review": review,
        "can_hand_in": is_open and review.state in (Review.State.OPEN, Review.State.SUBMITTED),
        "is_withdrawn": review.state == Review.State.WITHDRAWN,
        "form": form,
        "draft": draft.shown(),
    }
    return render(request, "reviews/review.html", context)


def decline(request: Request, review_id: UUID) -> HttpResponse:
    seat, review = own_review_or_404(request.user, review_id)
    form = DeclineForm(posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            review_decline(seat, review.number, reason=form.cleaned_data["reason"], now=request.received_at)
            messages.success(request, _("You declined %(work)s. Staff can read your reason.") % {"work": review.label})
            return redirect("assignment", review.assignment_id)
    if not form.is_bound and (
        review.state != Review.State.OPEN or seat.phase(request.received_at) is not Phase.REVIEWING
    ):
        return redirect("review", review_id)
    context = {
        "seat": seat,
        "review": review,
        "form": form,
        "outcome": predict_decline_outcome(seat, request.received_at),
    }
    return render(request, "reviews/decline.html", context)


def reviewed_file(request: Request, review_id: UUID, position: int) -> FileResponse:
    file = reviewed_file_or_404(request.user, review_id, position)
    return download(file.content, name=file.name)
