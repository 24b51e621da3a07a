from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from fairmark.accounts.http import Request
from fairmark.appeals.forms import AnswerForm
from fairmark.appeals.models import Appeal
from fairmark.appeals.selectors import appeals_in_sight, open_appeals, open_reports
from fairmark.appeals.services import appeal_answer, preview_answer
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.forms import posted, refusals_shown_in
from fairmark.common.http import PAGE_SIZE, page_of, search_words
from fairmark.courses.policy import STAFF, Seat, seat_or_404
from fairmark.courses.selectors import named, students_in_sight
from fairmark.grading.feedback import published_grade
from fairmark.reviews.selectors import reviews_for_staff


def queue(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    found = appeals_in_sight(seat).filter(named(search_words(request), "student__"))
    appeals = found.order_by(F("answered_at").desc(nulls_first=True), "pk")
    reports = open_reports(seat).select_related("reviewer")[:PAGE_SIZE]
    return render(request, "appeals/queue.html", {"seat": seat, "page": page_of(request, appeals), "reports": reports})


@serialize_edits
def answer(request: Request, assignment_id: UUID, appeal_id: int) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    appeal = get_object_or_404(appeals_in_sight(seat), pk=appeal_id)
    grade = published_grade(Seat(seat.assignment, appeal.student)) or appeal.against
    initial = {"answer": appeal.answer, "new_grade": None if appeal.new_grade is None else grade.consensus}
    form = AnswerForm(posted(request), initial=initial, grade=grade)
    context: dict[str, Any] = {"seat": seat, "appeal": appeal, "form": form, "grade": grade}
    if form.is_valid():
        with refusals_shown_in(form):
            new_grade = form.cleaned_data["new_grade"]
            preview = None if new_grade is None else preview_answer(seat, appeal, new_grade)
            if preview is None or preview.key == request.POST.get("confirm"):
                return _save_answer(request, seat, appeal, form)
            visible_ids = set(
                students_in_sight(seat.member).filter(pk__in=preview.student_ids).values_list("pk", flat=True)
            )
            visible_ids.add(appeal.student_id)
            changes = [change for change in preview.changes if change.after.student_id in visible_ids]
            context |= {"preview": preview, "changes": changes}
    if submission := appeal.submission:
        context |= {
            "submission": submission,
            "version": submission.current,
            "reviews": reviews_for_staff(submission),
            "team_mates": submission.team.students.filter(dropped_at=None).exclude(pk=appeal.student_id),
            "other_appeals": appeals_in_sight(seat).filter(submission=submission).exclude(pk=appeal.pk),
        }
    return render(request, "appeals/answer.html", context)


def _save_answer(request: Request, seat: Seat, appeal: Appeal, form: AnswerForm) -> HttpResponse:
    answer_count = len(appeal.list_answers())
    # An unchanged form repeats the latest answer, as after a double click. An emptied `new_grade` keeps the grade.
    is_new = any(form.cleaned_data[name] is not None for name in form.changed_data)
    if is_new:
        appeal_answer(seat, appeal, **form.cleaned_data, answer_number=answer_count + 1, now=request.received_at)
    if answer_count and is_new:
        messages.success(request, _("Your answer to %(student)s is amended.") % {"student": appeal.student})
    else:
        messages.success(request, _("The appeal of %(student)s is answered.") % {"student": appeal.student})
        if next_appeal := open_appeals(seat).first():
            return redirect("appeal-answer", seat.assignment.pk, next_appeal.pk)
    return redirect("appeals", seat.assignment.pk)
