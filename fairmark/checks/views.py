from collections import Counter
from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from fairmark.accounts.http import Request
from fairmark.checks import planning, queue
from fairmark.checks.models import Check
from fairmark.checks.penalties import annotate_detected_penalties
from fairmark.checks.policy import own_check_or_404
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.forms import VERSION_TOKEN_FIELD, posted, refusals_shown_in
from fairmark.courses.policy import STAFF, Seat, seat_or_404
from fairmark.jobs.models import Job
from fairmark.reviews.models import StaffGrade
from fairmark.reviews.selectors import get_queue_reasons, reviews_for_staff
from fairmark.reviews.staff_forms import StaffGradeForm
from fairmark.reviews.staff_services import require_gradable


def overview(request: Request, assignment_id: UUID) -> HttpResponse:
    seat, now = seat_or_404(request.user, assignment_id, STAFF), request.received_at
    assignment = seat.assignment
    graded = StaffGrade.objects.filter(submission__assignment=assignment, is_penalty=False)
    held = list(queue.held_checks(assignment, now).select_related("checker"))
    context = {
        "seat": seat,
        "phase": seat.phase(now),
        "budget": queue.budget_of(assignment, now),
        "queue_reasons": Counter(get_queue_reasons(seat, now).values()).items(),
        "held": held,
        "own": next((check for check in held if check.checker == seat.member), None),
        "graders": graded.values("grader").annotate(count=Count("*")).order_by("-count", "grader"),
    }
    return render(request, "checks/overview.html", context)


@require_POST
def take_next(request: Request, assignment_id: UUID) -> HttpResponse:
    return _next_check(request, seat_or_404(request.user, assignment_id, STAFF))


@serialize_edits
def screen(request: Request, assignment_id: UUID, check_id: int) -> HttpResponse:
    seat, check = own_check_or_404(request.user, assignment_id, check_id)
    is_done = check.state == Check.State.DONE
    given = StaffGrade.objects.filter(submission=check.submission_id).first() if is_done else None
    form = StaffGradeForm(posted(request), given=given, work=check.submission)
    if form.is_valid():
        with refusals_shown_in(form):
            has_seen = VERSION_TOKEN_FIELD in request.POST  # the form has verified the token
            queue.check_grade(seat, check, **form.cleaned_data, has_seen_stored_grade=has_seen, now=request.received_at)
            return _next_check(request, seat) if "next" in request.POST else redirect("check", assignment_id, check_id)
    annotate_detected_penalties(seat.assignment, [given])
    context = {
        "seat": seat,
        "check": check,
        "version": check.submission.current,
        "form": form,
        "given": given,
        "is_own_grade": given and queue.is_own_grade(seat, given),
        "queue_reason": None if given else get_queue_reasons(seat, request.received_at).get(check.submission_id),
        "budget": queue.budget_of(seat.assignment, request.received_at),
        # A grade that was given after seeing the peers' says little about how good theirs are.
        "reviews": reviews_for_staff(check.submission) if given else None,
    }
    return render(request, "checks/screen.html", context)


@require_POST
def skip(request: Request, assignment_id: UUID, check_id: int) -> HttpResponse:
    seat, check = own_check_or_404(request.user, assignment_id, check_id)
    queue.check_skip(check)
    return _next_check(request, seat)


def _next_check(request: Request, seat: Seat) -> HttpResponse:
    """Go to the next check. While the order is being worked out, answer with a page that asks again through htmx."""
    assignment, now, beyond_budget = seat.assignment, request.received_at, "beyond" in request.POST
    require_gradable(seat, now)
    plan, path = planning.plan_of(assignment), reverse("checks", args=[assignment.pk])
    if plan and planning.is_usable(plan, now):
        if check := queue.check_claim(seat, plan.order, beyond_budget=beyond_budget, now=now):
            path = reverse("check", args=[assignment.pk, check.pk])
        else:
            messages.success(request, _("There is nothing more in the queue for you."))
    elif not request.htmx:
        planning.plan_renew(assignment)
        return render(request, "checks/waiting.html", {"seat": seat, "beyond_budget": beyond_budget})
    elif plan and plan.job.is_pending:
        return HttpResponse(status=204)
    elif plan and plan.job.state == Job.State.FAILED:
        messages.error(request, _("The order of checks could not be worked out. %(cause)s") % {"cause": plan.job.error})
    return HttpResponseClientRedirect(path) if request.htmx else redirect(path)
