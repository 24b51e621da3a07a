from uuid import UUID

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from fairmark.accounts.http import Request
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.forms import posted, sent_form_id
from fairmark.common.http import page_of
from fairmark.courses.forms import CourseForm, CourseSettingsForm
from fairmark.courses.policy import INSTRUCTORS, member_or_404, seat_or_404
from fairmark.courses.services.course import course_create, course_update


def create(request: Request) -> HttpResponse:
    if not request.user.can_create_courses:
        raise PermissionDenied
    form = CourseForm(posted(request))
    if form.is_valid():
        course = course_create(instructor=request.user, id=sent_form_id(request), **form.cleaned_data)
        return redirect("course", course.pk)
    return render(request, "courses/new.html", {"form": form})


@serialize_edits
def edit(request: Request, course_id: UUID) -> HttpResponse:
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    course = member.course
    form = CourseSettingsForm(posted(request), initial={"title": course.title, "time_zone": course.time_zone})
    if form.is_valid():
        course_update(course, **form.cleaned_data)
        messages.success(request, _("The course has been saved."))
        return redirect("course", course.pk)
    return render(request, "courses/settings.html", {"member": member, "course": course, "form": form})


def history(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    page = page_of(request, seat.assignment.audit_entries.order_by("-pk"))
    return render(request, "courses/history.html", {"seat": seat, "page": page})
