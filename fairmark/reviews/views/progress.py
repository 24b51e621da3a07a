"""The lists in which staff watch an assignment."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce, NullIf
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render

from fairmark.accounts.http import Request
from fairmark.common.http import csv_download, page_of, search_words
from fairmark.common.searching import Folded
from fairmark.common.sorting import sorted_query
from fairmark.courses.models import TeamMember
from fairmark.courses.policy import STAFF, seat_or_404
from fairmark.courses.selectors import named
from fairmark.reviews import duty
from fairmark.reviews.exports import review_rows
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import by_authors_named, get_queue_reasons, review_count, students_with_work
from fairmark.submissions.models import Submission
from fairmark.submissions.selectors import submissions_in_sight, work_in_sight


def students(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    assignment, show = seat.assignment, request.GET.get("show")
    everyone = students_with_work(seat).annotate(
        is_extended=Exists(assignment.extensions.filter(student=OuterRef("pk"))),
        is_excused=Exists(assignment.rulings.filter(student=OuterRef("pk"), kind="excused")),
    )
    listed = everyone.filter(named(search_words(request)))
    if show == "no-work":
        listed = listed.filter(submission_id=None)
    if show == "late":
        listed = listed.filter(Q(is_late=True) | Q(is_extended=True))
    if show == "reviews-left":
        listed = duty.with_reviews_left(assignment, listed)
    listed, sort = sorted_query(
        request, listed, {"name": _name(), "work": "received_at", "done": duty.done_count(assignment)}
    )
    page = page_of(request, listed.values_list("pk", flat=True))
    duties = duty.duties(assignment, list(page))
    context = {
        "seat": seat,
        "page": page,
        "rows": [(student, duties[student.pk]) for student in _in_order(page, everyone)],
        "show": show,
        "sort": sort,
        "reviewing_began": request.received_at >= assignment.submissions_close_at,
    }
    return render(request, "reviews/students.html", context)


def submissions(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    assignment, show = seat.assignment, request.GET.get("show")
    listed = submissions_in_sight(seat).filter(is_set_aside=show == "set-aside")
    queue_reasons = get_queue_reasons(seat, request.received_at) if show == "queue" else {}
    if show == "queue":
        listed = listed.filter(pk__in=queue_reasons)
    listed = listed.filter(by_authors_named(assignment, search_words(request))).order_by("likely_reviews")
    counts = {
        "graded": review_count(Review.State.SUBMITTED),
        "open": review_count(Review.State.OPEN),
        "declined": review_count(Review.State.DECLINED),
    }
    columns: dict[str, Any] = {"name": _first_author("team"), **counts, "staff": "staff_grade__grade"}
    listed, sort = sorted_query(request, listed, columns, default="graded")
    page = page_of(request, listed.values_list("pk", flat=True))
    detailed = Submission.objects.annotate(**counts).select_related("staff_grade", "team")
    rows = [(row, queue_reasons.get(row.pk)) for row in _in_order(page, detailed.prefetch_related("team__students"))]
    staff_grades = [getattr(row, "staff_grade", None) for row, _reason in rows]
    context = {"seat": seat, "page": page, "rows": rows, "staff_grades": staff_grades, "show": show, "sort": sort}
    return render(request, "reviews/submissions.html", context)


def declines(request: Request, assignment_id: UUID) -> HttpResponse:
    seat, words = seat_or_404(request.user, assignment_id, STAFF), search_words(request)
    declined = duty.declines(seat.assignment).filter(work_in_sight(seat, "submission__"))
    listed = (
        declined.filter(named(words, "reviewer__") | by_authors_named(seat.assignment, words, "submission__"))
        .annotate(counts=~Exists(duty.declines_that_do_not_count(Review.objects.filter(pk=OuterRef("pk")))))
        .select_related("reviewer", "submission__team")
        .prefetch_related("submission__team__students")
        .order_by("-finished_at")
    )
    columns: dict[str, Any] = {
        "name": _name("reviewer__"),
        "author": _first_author("submission__team"),
        "counts": "counts",
    }
    listed, sort = sorted_query(request, listed, columns, default="counts")
    context = {"seat": seat, "page": page_of(request, listed), "sort": sort}
    return render(request, "reviews/declines.html", context)


def reviews_csv(request: Request, assignment_id: UUID) -> HttpResponseBase:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    return csv_download(f"{seat.assignment.title} reviews", review_rows(seat))


def _name(through: str = "") -> Folded:
    """As the page shows it: the login stands in for a name that is not known yet."""
    return Folded(Coalesce(NullIf(f"{through}name", Value("")), f"{through}login"))


def _first_author(team: str) -> Subquery:
    names = TeamMember.objects.filter(team=OuterRef(team)).values(name=_name("student__"))
    return Subquery(names.order_by("name")[:1])


def _in_order(ids: Iterable[int], rows: QuerySet[Any]) -> list[Any]:
    """The details are worked out for one page's rows, and not for the whole class that was sorted."""
    found = rows.order_by().in_bulk(list(ids))
    return [found[pk] for pk in ids if pk in found]
