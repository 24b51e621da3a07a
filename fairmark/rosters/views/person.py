"""One person of a course."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.forms import posted, refusals_shown_in
from fairmark.common.http import back
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import INSTRUCTORS, member_or_404
from fairmark.courses.services import invitations
from fairmark.rosters.editing import person_update, student_drop
from fairmark.rosters.forms import PersonForm
from fairmark.rosters.selectors import places_of
from fairmark.workflows.dropping import students_restore


@serialize_edits
def edit(request: Request, course_id: UUID, place_id: int) -> HttpResponse:
    member, place = _member_and_place(request, course_id, place_id)
    form = PersonForm(posted(request), place=place)
    if form.is_valid():
        with refusals_shown_in(form):
            person_update(place, form.values(), only_sections=form.cleaned_data.get("only_sections", []))
            messages.success(request, _("Saved."))
            return redirect("people", course_id)
    context = {"member": member, "course": member.course, "person": place, "form": form}
    return render(request, "rosters/person.html", context)


@require_POST
def renew_link(request: Request, course_id: UUID, place_id: int) -> HttpResponse:
    _member, place = _member_and_place(request, course_id, place_id)
    invitations.invitation_renew(place)
    messages.success(request, _("%(name)s has a new link. The old one no longer works.") % {"name": place})
    return back(request)


@require_POST
def drop(request: Request, course_id: UUID, place_id: int) -> HttpResponse:
    _member, place = _member_and_place(request, course_id, place_id)
    student_drop(place, now=request.received_at)
    message = _("%(name)s has been dropped. You can restore them from the list of the dropped.")
    messages.success(request, message % {"name": place})
    return back(request)


@require_POST
def restore(request: Request, course_id: UUID, place_id: int) -> HttpResponse:
    member, place = _member_and_place(request, course_id, place_id)
    students_restore(member.course, [place])
    messages.success(request, _("%(name)s is back in the course.") % {"name": place})
    return back(request)


@require_POST
def remove(request: Request, course_id: UUID, place_id: int) -> HttpResponse:
    member, place = _member_and_place(request, course_id, place_id)
    invitations.person_remove(place, by=member)
    messages.success(request, _("%(name)s has been removed.") % {"name": place})
    return redirect("people", course_id)


def _member_and_place(request: Request, course_id: UUID, place_id: int) -> tuple[Enrolment, Enrolment]:
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    return member, get_object_or_404(places_of(member.course), pk=place_id)
