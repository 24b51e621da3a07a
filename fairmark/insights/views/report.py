"""How good the grades are: their error, the reviewers, and what is worth a look."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from fairmark.accounts.http import Request
from fairmark.common.http import back, page_of, search_words
from fairmark.common.searching import having_words
from fairmark.common.sorting import sorted_query
from fairmark.courses.policy import STAFF, Seat, seat_or_404
from fairmark.courses.selectors import named
from fairmark.grading.draft import draft_of
from fairmark.grading.runs import latest_run, newest_run
from fairmark.grading.views.runs import run_context
from fairmark.insights import reports
from fairmark.insights.models import Flag
from fairmark.insights.plots import report_plots
from fairmark.insights.views.polling import job_progress

SORTS = {
    "name": "pk",  # they are stored in that order
    **{name: name for name in ("bias", "scatter", "completion", "helpful", "rating")},
}
MARKED_BIAS = 0.1  # of the scale
FLAGS_TO_A_PAGE = 10  # each has a table of its own


def accuracy(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    context = _report_context(seat)
    if report := context["report"]:
        context["plots"] = report_plots(report.findings, float(seat.assignment.top))
        context["flag_count"] = 0 if seat.member.only_sections else sum(report.findings["flags"].values())
    return render(request, "insights/accuracy.html", context)


def reviewers(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    context = _report_context(seat)
    if report := context["report"]:
        found = reports.records_in_sight(report, seat.member).filter(named(search_words(request), "student__"))
        records, sort = sorted_query(request, found, SORTS)
        marked = MARKED_BIAS * float(seat.assignment.top)
        context |= {
            "page": page_of(request, records),
            "sort": sort,
            "generous_from": marked,
            "harsh_from": -marked,
            "has_new_marks": report.findings["helpful_marks"] != reports.helpful_marks(seat.assignment),
        }
    return render(request, "insights/reviewers.html", context)


def flags(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    reports.require_sight_of_flags(seat.member)
    context, show = _report_context(seat), request.GET.get("show")
    show = show if show in Flag.Kind.values else None
    if report := context["report"]:
        found = report.flags.filter(kind=show) if show else report.flags.all()
        found = found.filter(having_words(search_words(request), "subject"))
        counts = report.findings["flags"]
        context |= {
            "page": Paginator(found.order_by("pk"), FLAGS_TO_A_PAGE).get_page(request.GET.get("page")),
            "show": show,
            "kinds": [(kind.value, f"{kind.label} · {counts[kind]}") for kind in Flag.Kind if kind in counts],
            "not_found": [kind.label for kind in Flag.Kind if kind not in counts],
        }
    return render(request, "insights/flags.html", context)


@require_POST
def start(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    reports.report_request(seat.assignment)
    return HttpResponseClientRefresh() if request.htmx else back(request)


def progress(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    run = latest_run(seat.assignment)
    report = reports.newest_report(run) if run else None
    return job_progress(request, report.job if report else None)


def staleness(request: Request, assignment_id: UUID) -> HttpResponse:
    """Asked for once a page is shown. This alone has to look at the whole class, so the page does not wait for it."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    context = {"seat": seat, **run_context(seat.assignment, draft_of(seat.assignment))}
    if not context["is_out_of_date"] and (report := reports.latest_report(seat.assignment)):
        is_newest = report == reports.newest_report(context["run"])
        context["earlier_has_changed"] = is_newest and report.fingerprint != reports.report_fingerprint(seat.assignment)
    return render(request, "insights/layout.html#staleness_notice", context)


def _report_context(seat: Seat) -> dict[str, Any]:
    run, report = latest_run(seat.assignment), reports.latest_report(seat.assignment)
    return {
        "seat": seat,
        "run": run,
        "newest_run": newest_run(seat.assignment),
        "report": report,
        "newest_report": reports.newest_report(run) if run else None,
        "found": report.findings if report else None,
    }
