from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Avg, Count
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.forms import posted, refusals_shown_in
from fairmark.courses.policy import ANYONE, STAFF, STUDENTS, seat_or_404
from fairmark.courses.rubrics import overall_words
from fairmark.courses.schedule import Phase
from fairmark.courses.scoring import marks_of
from fairmark.drafts.pages import FormDraft, keeps_drafts
from fairmark.practice import services
from fairmark.practice.forms import AttemptForm, SampleForm, SampleRegradeForm
from fairmark.practice.policy import sample_or_404
from fairmark.submissions.downloads import download


def samples(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    form = SampleForm(posted(request), files=request.FILES or None, assignment=seat.assignment)
    if form.is_valid():
        with refusals_shown_in(form):
            text, upload = form.cleaned_data["text"], form.cleaned_data["upload"]
            for warning in services.sample_add(seat, text=text, upload=upload, **form.grading()):
                messages.warning(request, warning)
            messages.success(request, _("The sample has been added."))
            return redirect("samples", assignment_id)
    listed = seat.assignment.samples.annotate(tried=Count("attempts"), average=Avg("attempts__grade")).order_by("pk")
    return render(request, "practice/samples.html", {"seat": seat, "form": form, "samples": listed})


@serialize_edits
def regrade(request: Request, assignment_id: UUID, sample_id: int) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    sample = sample_or_404(seat, sample_id, request.received_at)
    form = SampleRegradeForm(posted(request), assignment=seat.assignment, sample=sample)
    if form.is_valid():
        with refusals_shown_in(form):
            services.sample_regrade(seat, sample, **form.grading())
            messages.success(request, _("The sample has been saved."))
            return redirect("samples", assignment_id)
    return render(request, "practice/sample.html", {"seat": seat, "sample": sample, "form": form})


@require_POST
def remove(request: Request, assignment_id: UUID, sample_id: int) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    services.sample_remove(seat, sample_or_404(seat, sample_id, request.received_at))
    messages.success(request, _("The sample has been removed."))
    return redirect("samples", assignment_id)


@keeps_drafts
def practise(request: Request, assignment_id: UUID, sample_id: int) -> HttpResponse:
    seat, now = seat_or_404(request.user, assignment_id, STUDENTS), request.received_at
    sample, form = sample_or_404(seat, sample_id, now), AttemptForm(posted(request), assignment=seat.assignment)
    draft = FormDraft(request, seat, form, name=f"practice {sample.pk}", fields=form.answer_names)
    if form.is_valid():
        with refusals_shown_in(form), draft.handing_in():
            points, comments, comment = form.given_points(), form.given_comments(), form.cleaned_data["comment"]
            services.attempt_submit(seat, sample, points=points, comments=comments, comment=comment, now=now)
            return redirect("practise", assignment_id, sample_id)
    is_open = seat.phase(now) is Phase.REVIEWING and not seat.course.archived_at
    context: dict[str, Any] = {"seat": seat, "is_open": is_open, "sample": sample, "form": form}
    if attempt := sample.attempts.filter(student=seat.member).first():
        context |= {
            "attempt": attempt,
            "own_comment": overall_words(attempt.comment, attempt.comments),
            "own_marks": marks_of(form.criteria, attempt.points, attempt.comments),
            "staff_marks": marks_of(form.criteria, sample.points, sample.comments),
        }
    else:
        context["draft"] = draft.shown()
    return render(request, "practice/practise.html", context)


def sample_file(request: Request, assignment_id: UUID, sample_id: int) -> FileResponse:
    sample = sample_or_404(seat_or_404(request.user, assignment_id, ANYONE), sample_id, request.received_at)
    if not sample.file:
        raise Http404
    return download(sample.file, name=sample.file_name)
