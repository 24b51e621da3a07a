"""The class in rank order, with its curve."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.errors import Refused
from fairmark.common.forms import cleaned_or_refused
from fairmark.common.http import PAGE_SIZE, back, page_of, search_words
from fairmark.common.searching import Folded
from fairmark.common.sorting import sorted_query
from fairmark.courses.policy import STAFF, Seat, in_sight, seat_or_404
from fairmark.courses.selectors import named, seat_and_student_or_404
from fairmark.grading import curving
from fairmark.grading.chart import chart_of
from fairmark.grading.draft import Draft, draft_of, draft_or_refused
from fairmark.grading.draft_queries import get_rank_order, outcomes
from fairmark.grading.forms import StudentAnchorForm
from fairmark.grading.letters import thresholds_written
from fairmark.grading.models import Anchor, Result
from fairmark.grading.runs import latest_run
from fairmark.grading.views.runs import run_context

SORTS: dict[str, Any] = {
    "name": Folded("student__name"),
    "work": "work",
    "reviewing": "review_grade",
    "crowd": "crowd",
    "final": "final",
}


def grades(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    draft = draft_of(seat.assignment)
    context = {"seat": seat, **run_context(seat.assignment, draft)}
    if draft:
        # Without appeals, the default order is stored with the run and needs no computed grade.
        results = outcomes(draft) if "sort" in request.GET or draft.regrades else draft.results()
        found = results.filter(named(search_words(request), "student__"), in_sight(seat.member, "student__"))
        ordered, sort = sorted_query(request, found, SORTS | {"place": get_rank_order(draft)}, default="place")
        page = page_of(request, ordered)
        context |= {"page": page, "sort": sort, "letters_written": thresholds_written(draft.thresholds)}
        context |= _board(seat, draft, page)
    return render(request, "grading/grades.html", context)


@require_POST
@serialize_edits
def anchor_student(request: Request, assignment_id: UUID, student_id: int) -> HttpResponse:
    """Take a final grade typed into the table, and answer with every part of the page that it moves."""
    seat, student = seat_and_student_or_404(request.user, assignment_id, student_id)
    run, error = latest_run(seat.assignment), ""
    if run is None:
        raise Http404
    result = get_object_or_404(run.results, student=student)
    anchors = seat.assignment.anchors.filter(student=student)
    form = _build_anchor_form(result, anchors, curving.final_top(seat.assignment), request.POST)
    try:
        curving.student_anchor_set(seat, result, **cleaned_or_refused(form))
    except Refused as refusal:
        if not request.htmx:
            raise
        error = str(refusal)
    if not request.htmx:
        return back(request)
    # The page names its rows, since the new curve may have put others on it.
    shown = re.findall(r"[0-9]{1,18}", request.POST.get("shown", ""))[:PAGE_SIZE]
    draft = draft_or_refused(seat.assignment)
    board = _board(seat, draft, draft.results().filter(student__in=shown).order_by())
    return render(
        request, "grading/grades.html#curve_update", {"seat": seat, "error": error, "edited": result, **board}
    )


def _build_anchor_form(
    result: Result, anchors: Iterable[Anchor], max_grade: Decimal, data: QueryDict | None = None
) -> StudentAnchorForm:
    # After a new run an anchor may no longer be at its student's crowd-grade, and is then not their grade.
    key = (result.student_id, result.crowd_grade)
    final_grade = next((one.final_grade for one in anchors if (one.student_id, one.crowd_grade) == key), None)
    initial = {"final_grade": final_grade, "crowd_grade": result.crowd_grade}
    return StudentAnchorForm(data, initial=initial, max_grade=max_grade)


def _board(seat: Seat, draft: Draft, results: Iterable[Result]) -> dict[str, Any]:
    anchors = list(seat.assignment.anchors.select_related("student"))
    rows = [
        (grade, draft.get_rank(grade.result), _build_anchor_form(grade.result, anchors, draft.curve.top))
        for grade in draft.grades(results)
    ]
    return {
        "draft": draft,
        "rows": rows,
        "anchors": anchors,
        "drifted": curving.drifted_anchors(draft.run) if anchors and seat.member.is_instructor else [],
        "chart": chart_of(draft.histogram, draft.curve, draft.thresholds),
    }
