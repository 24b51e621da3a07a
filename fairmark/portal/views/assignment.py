from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.appeals.selectors import right_to_appeal
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.forms import cleaned_or_refused, posted, refusals_shown_in, sent_form_id
from fairmark.courses.models import Assignment, Course
from fairmark.courses.policy import ANYONE, INSTRUCTORS, member_or_404, seat_or_404
from fairmark.courses.schedule import Phase
from fairmark.grading.consensus.methods import METHODS
from fairmark.grading.consensus.review_grades import REVIEW_GRADES
from fairmark.grading.feedback import feedback_for
from fairmark.grading.rulings import excused_from
from fairmark.portal.forms import AssignmentForm, NewAssignmentForm, PhaseForm, suggested_assignment
from fairmark.portal.overview import Overview
from fairmark.portal.reminders import load_drafts
from fairmark.reviews.standing import standing
from fairmark.selfassessment.selectors import own_assessment
from fairmark.submissions.anonymity import anonymity_of
from fairmark.submissions.lateness import late_offer
from fairmark.submissions.selectors import own_version
from fairmark.teams.standing import own_team
from fairmark.workflows.assignments import assignment_create, assignment_update, phase_end


def detail(request: Request, assignment_id: UUID) -> HttpResponse:
    seat, now = seat_or_404(request.user, assignment_id, ANYONE), request.received_at
    phase = seat.phase(now)
    context: dict[str, Any] = {"seat": seat, "phase": phase}
    if seat.member.is_staff:
        context |= {"overview": Overview(seat, now), "method": METHODS[seat.assignment.method]}
        return render(request, "portal/overview.html", context)
    version, context["drafts"] = own_version(seat), load_drafts([seat], now)
    context |= {"version": version, "team": own_team(seat, now), "self_assessment": own_assessment(seat, version, now)}
    if version:
        context["anonymity"] = anonymity_of(seat, version)
        context["can_finish"] = phase is Phase.SUBMITTING and now >= seat.assignment.submissions_close_at
    else:
        context["late"] = late_offer(seat, now)
    if phase in (Phase.REVIEWING, Phase.GRADING):
        context["standing"] = standing(seat, now)
    if phase is Phase.PUBLISHED and (feedback := feedback_for(seat)):
        context |= {"feedback": feedback, "right": right_to_appeal(seat, feedback.grade, now)}
    else:
        context["is_excused"] = assignment_id in excused_from(request.user)
    return render(request, "portal/assignment.html", context)


def create(request: Request, course_id: UUID) -> HttpResponse:
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    course = member.course
    with timezone.override(course.time_zone):
        suggested = suggested_assignment(request.received_at, course.time_zone)
        form = NewAssignmentForm(posted(request), suggested)
        if form.is_valid():
            with refusals_shown_in(form):
                assignment = assignment_create(member, id=sent_form_id(request), **form.settings())
                messages.success(request, _("The assignment has been created. Preview it to see what students will."))
                return redirect("assignment", assignment.pk)
        return render(request, "portal/assignment_new.html", _form_context(form, suggested, course))


@serialize_edits
def edit(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    with timezone.override(seat.course.time_zone):
        form = AssignmentForm(posted(request), seat.assignment)
        if form.is_valid():
            with refusals_shown_in(form):
                cautions = assignment_update(seat, form.changes(), now=request.received_at)
                messages.success(request, _("The assignment has been saved."))
                messages.warning(request, " ".join(cautions))  # an empty message is dropped
                return redirect("assignment", assignment_id)
        context = {"seat": seat, **_form_context(form, seat.assignment, seat.course)}
        return render(request, "portal/assignment_edit.html", context)


@require_POST
def move_on(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    phase_end(seat, **cleaned_or_refused(PhaseForm(request.POST)), now=request.received_at)
    return redirect("assignment", assignment_id)


@require_POST
def ask_for_extra_reviews(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    assignment_update(seat, {"allows_extra_reviews": True}, now=request.received_at)
    messages.success(
        request, _("Students who have finished are now offered extra reviews, of the least reviewed work.")
    )
    return redirect("assignment", assignment_id)


def _form_context(form: AssignmentForm, assignment: Assignment, course: Course) -> dict[str, Any]:
    return {
        "form": form,
        "assignment": assignment,
        "course": course,
        "method": METHODS[assignment.method],
        "methods": METHODS.values(),
        "review_grades": REVIEW_GRADES.values(),
    }
