"""The instructor's pages on a linked course."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers
from django_htmx.http import HttpResponseClientRefresh

from fairmark.accounts.http import Request
from fairmark.common.errors import Refused
from fairmark.common.forms import posted, refusals_shown_in
from fairmark.common.http import page_of, search_words
from fairmark.common.searching import Folded
from fairmark.common.sorting import sorted_query
from fairmark.courses.archive import even_if_archived
from fairmark.courses.models import Course
from fairmark.courses.policy import INSTRUCTORS, member_or_404, seat_or_404
from fairmark.courses.selectors import named, students_of
from fairmark.lti.columns import may_make_columns
from fairmark.lti.forms import DoubtsForm
from fairmark.lti.linking import link_remove
from fairmark.lti.members import findings, members_decide
from fairmark.lti.models import Link
from fairmark.lti.outbox import column_request, scores_retry
from fairmark.lti.status import scores_with_standing, tallies, tally_of, urgency
from fairmark.lti.syncing import sync_request

NAMES_SHOWN = 20
SORTS: dict[str, Any] = {"name": Folded("student__name"), "grade": "given", "standing": urgency()}


@vary_on_headers("HX-Request")  # or Back could show the answer to a poll in place of the page
def overview(request: Request, course_id: UUID) -> HttpResponse:
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    course, link = member.course, _link_or_404(member.course)
    if request.htmx:  # the page polls while the class list is being read
        return HttpResponse(status=204) if link.sync_asked_at else HttpResponseClientRefresh()
    page = page_of(request, findings(link))
    form = DoubtsForm(posted(request), list(page))
    if form.is_valid():
        with refusals_shown_in(form):
            members_decide(link, form.decisions())
            return redirect("lti-course", course_id)
    counts, placed = tallies(course), set(link.placements.values_list("assignment", flat=True))
    unknown = students_of(course.pk).filter(lms_member=None)
    context = {
        "member": member,
        "course": course,
        "link": link,
        "page": page,
        "form": form,
        "is_polling": link.sync_asked_at and link.roster_url and not page,  # a reload would undo their choices
        "unknown": unknown[:NAMES_SHOWN],
        "unknown_count": unknown.count(),
        "assignments": [(one, one.pk in placed, counts.get(one.pk)) for one in course.assignments.all()],
    }
    return render(request, "lti/course.html", context)


@require_POST
def sync(request: Request, course_id: UUID) -> HttpResponse:
    link = _link_or_404(member_or_404(request.user, course_id, INSTRUCTORS).course)
    if not link.roster_url:
        raise Refused(_("%(lms)s does not share this course's class list.") % {"lms": link.platform})
    sync_request(link, now=request.received_at)
    return redirect("lti-course", course_id)


@require_POST
@even_if_archived()
def unlink(request: Request, course_id: UUID) -> HttpResponse:
    link_remove(member_or_404(request.user, course_id, INSTRUCTORS).course)
    messages.success(request, _("This course is no longer linked to the LMS."))
    return redirect("course", course_id)


@vary_on_headers("HX-Request")
def grades(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    link = _link_or_404(seat.course)
    placement, tally = link.placements.filter(assignment=seat.assignment).first(), tally_of(seat.assignment)
    is_due = placement and seat.assignment.published_at and link.platform.is_active
    is_sending = is_due and (tally is None or tally["untried"])
    context = {"seat": seat, "link": link, "placement": placement, "tally": tally, "is_sending": is_sending}
    if request.htmx:
        return render(request, "lti/grades.html#sync_progress", context) if is_sending else HttpResponseClientRefresh()
    lacks_column = placement is None or (
        tally and tally["failed"] and not (placement.column_url or placement.makes_column)
    )
    found = scores_with_standing(placement__assignment=seat.assignment).filter(
        named(search_words(request), "student__")
    )
    scores, sort = sorted_query(request, found.select_related("student").order_by(SORTS["name"]), SORTS, "standing")
    context |= {
        "offers_column": lacks_column and may_make_columns(link),
        "page": page_of(request, scores),
        "sort": sort,
    }
    return render(request, "lti/grades.html", context)


@require_POST
def retry(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    count = scores_retry(seat, everyone="everyone" in request.POST, now=request.received_at)
    messages.success(request, _("Queued to be sent again: %(count)s.") % {"count": count})
    return redirect("lti-grades", assignment_id)


@require_POST
def column(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    column_request(seat, _link_or_404(seat.course), now=request.received_at)
    return redirect("lti-grades", assignment_id)


def _link_or_404(course: Course) -> Link:
    return get_object_or_404(Link.objects.select_related("platform", "course"), course=course)
