"""Decisions about single students, the preview, and what comes after it."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import F
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.forms import cleaned_or_refused, posted, refusals_shown_in
from fairmark.common.http import PAGE_SIZE, back, page_of, search_words
from fairmark.common.searching import Folded
from fairmark.common.sorting import sorted_query
from fairmark.courses.models import Assignment
from fairmark.courses.policy import INSTRUCTORS, STAFF, seat_or_404
from fairmark.courses.selectors import named, seat_and_student_or_404
from fairmark.grading import exports, publishing, rulings
from fairmark.grading.curving import drifted_anchors, final_top
from fairmark.grading.draft import draft_of
from fairmark.grading.draft_queries import get_rank_order
from fairmark.grading.extended import extended_students
from fairmark.grading.forms import MissingForm, RulingForm
from fairmark.grading.models import Grade, Ruling
from fairmark.grading.runs import shift_to_staff_set
from fairmark.grading.views.runs import run_context
from fairmark.reviews.duty import declines, declines_that_do_not_count

SORTS: dict[str, Any] = {"name": Folded("student__name"), "crowd": "crowd", "final": "final"}
CHANGE_SORTS = SORTS | {"before": "before", "moves": "moves"}


def preview(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    if request.method == "POST":
        publishing.publish(seat, previewed_key=request.POST.get("key", ""), now=request.received_at)
        messages.success(request, _("The grades are published. Students can see them now."))
        return redirect("publish", assignment_id)
    shown = publishing.preview_of(seat.assignment, now=request.received_at)
    if shown is None:
        return render(request, "grading/publish.html", {"seat": seat, **run_context(seat.assignment, None)})
    context = {"seat": seat, "preview": shown}
    context |= _changes(request, shown) if shown.previous else _first_grades(request, shown)
    context |= run_context(seat.assignment, shown.draft, is_stale=shown.is_out_of_date)
    if request.received_at >= seat.assignment.submissions_close_at:
        context |= _loose_ends(seat.assignment, shown)
    return render(request, "grading/publish.html", context)


def _first_grades(request: Request, shown: publishing.Preview) -> dict[str, Any]:
    results = shown.outcomes if "sort" in request.GET or shown.draft.regrades else shown.draft.results()
    found = results.filter(named(search_words(request), "student__"))
    ordered, sort = sorted_query(request, found, SORTS | {"place": get_rank_order(shown.draft)}, default="place")
    page = page_of(request, ordered)
    return {"page": page, "sort": sort, "changes": shown.changes(page)}


def _changes(request: Request, shown: publishing.Preview) -> dict[str, Any]:
    """The comparison is costly to build and to run, so it is asked once for the order and both counts."""
    sorts = CHANGE_SORTS | {"place": get_rank_order(shown.draft)}
    ordered, sort = sorted_query(request, shown.changed, sorts, default="place")
    opens_appeal = dict(ordered.values_list("pk", F("opens_appeal")))
    listed = list(opens_appeal)
    if words := search_words(request):
        found = set(shown.draft.run.results.filter(named(words, "student__")).values_list("pk", flat=True))
        listed = [pk for pk in listed if pk in found]
    page = page_of(request, listed)
    results = shown.draft.results().in_bulk(page.object_list)
    return {
        "page": page,
        "sort": sort,
        "changes": shown.changes(results[pk] for pk in page),
        "changed": len(opens_appeal),
        "may_appeal": sum(opens_appeal.values()),
    }


def _loose_ends(assignment: Assignment, shown: publishing.Preview) -> dict[str, Any]:
    """What the instructor should know of, or decide, first."""
    has_missing = Grade.Status.MISSING in shown.counts
    return {
        "missing": shown.outcomes.filter(status=Grade.Status.MISSING)[:PAGE_SIZE] if has_missing else [],
        "declines_to_check": declines_that_do_not_count(declines(assignment)).count(),
        "extended": extended_students(assignment),
        "drifted": drifted_anchors(shown.draft.run),
    }


@serialize_edits
def ruling(request: Request, assignment_id: UUID, student_id: int) -> HttpResponse:
    seat, student = seat_and_student_or_404(request.user, assignment_id, student_id)
    assignment, max_grade = seat.assignment, final_top(seat.assignment)
    made = assignment.rulings.filter(student=student).values("kind", "grade", "reason").first()
    form = RulingForm(posted(request), initial=dict(made or {"kind": ""}), max_grade=max_grade)
    if form.is_valid():
        with refusals_shown_in(form):
            rulings.ruling_set(seat, student, **form.cleaned_data)
            is_immediate = rulings.sees_excusal_at_once(assignment, student, request.received_at)
            if is_immediate and form.cleaned_data["kind"] == Ruling.Kind.EXCUSED:
                message = _("Saved. %(student)s sees now that they are excused, and sees any note when you publish.")
            elif is_immediate and form.initial["kind"] == Ruling.Kind.EXCUSED:
                message = _(
                    "Saved. %(student)s sees now that they are no longer excused, and their grade when you publish."
                )
            else:
                message = _("Saved. %(student)s sees the grade when you publish.")
            messages.success(request, message % {"student": student})
            return redirect("grades", assignment_id)
    draft = draft_of(assignment)
    result = draft.results().filter(student=student).first() if draft else None
    grade = draft.grade(result) if draft and result else None
    context = {"seat": seat, "student": student, "form": form, "top": max_grade, "grade": grade}
    return render(request, "grading/ruling.html", context)


@require_POST
def rule_missing(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    rulings.missing_rule(seat, **cleaned_or_refused(MissingForm(request.POST)), now=request.received_at)
    return back(request)


@require_POST
def shift(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    shift_to_staff_set(seat, shifts="undo" not in request.POST, now=request.received_at)
    return back(request)


def draft_csv(request: Request, assignment_id: UUID) -> HttpResponseBase:
    return exports.draft_download(seat_or_404(request.user, assignment_id, STAFF))


def published_csv(request: Request, assignment_id: UUID) -> HttpResponseBase:
    return exports.published_download(seat_or_404(request.user, assignment_id, STAFF))
