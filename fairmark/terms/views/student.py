from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from fairmark.accounts.http import Request
from fairmark.common.forms import posted
from fairmark.common.http import zip_download
from fairmark.courses.archive import even_if_archived
from fairmark.courses.models import Enrolment, Role
from fairmark.courses.policy import INSTRUCTORS, STUDENTS, member_or_404
from fairmark.terms.erasing.extent import extent_of
from fairmark.terms.erasing.student import student_erase
from fairmark.terms.forms import EraseForm
from fairmark.terms.student_data import student_entries


def own_data(request: Request, course_id: UUID) -> HttpResponseBase:
    student = member_or_404(request.user, course_id, STUDENTS)
    return zip_download(f"{student.course} my data", student_entries(student, for_staff=False))


def data(request: Request, course_id: UUID, student_id: int) -> HttpResponseBase:
    student = _student_or_404(member_or_404(request.user, course_id, INSTRUCTORS), student_id)
    return zip_download(f"{student.course} {student}", student_entries(student, for_staff=True))


@even_if_archived()
def erase(request: Request, course_id: UUID, student_id: int) -> HttpResponse:
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    student = _student_or_404(member, student_id)
    if not student.erased_at:
        form = EraseForm(posted(request), student)
        if not form.is_valid():
            context = {"member": member, "course": member.course, "form": form, "extent": extent_of(student)}
            return render(request, "terms/erase.html", context | {"student": student})
        student_erase(student, by=member, now=request.received_at)
    messages.success(request, _("The student's data has been erased."))
    return redirect("people", course_id)


def _student_or_404(instructor: Enrolment, student_id: int) -> Enrolment:
    return get_object_or_404(instructor.course.enrolments, pk=student_id, role=Role.STUDENT)
