from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from fairmark.accounts.http import Request
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.errors import Refused
from fairmark.common.forms import posted
from fairmark.common.http import csv_download, zip_download
from fairmark.courses.models import Assignment, Course
from fairmark.courses.policy import INSTRUCTORS, member_or_404, seat_or_404
from fairmark.grading.gradebook import gradebook_columns
from fairmark.lms.export.bundle import export_entries
from fairmark.lms.formats import FORMATS
from fairmark.lms.formats.base import Format
from fairmark.lms.forms import ColumnsForm
from fairmark.lms.services import columns_save
from fairmark.lms.upload import upload_for


def overview(request: Request, course_id: UUID, lms_name: str) -> HttpResponse:
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    course, lms, only = member.course, _format_or_404(lms_name), _chosen_assignment(request, member.course)
    context = {
        "member": member,
        "course": course,
        "formats": FORMATS.values(),
        "lms": lms,
        "only": only,
        "publications": gradebook_columns(course),
        "upload": upload_for(course, lms, only=only),
    }
    return render(request, "lms/overview.html", context)


def grades_file(request: Request, course_id: UUID, lms_name: str) -> HttpResponseBase:
    course = member_or_404(request.user, course_id, INSTRUCTORS).course
    lms, only = _format_or_404(lms_name), _chosen_assignment(request, course)
    upload = upload_for(course, lms, only=only)
    if not upload.targets:
        raise Refused(_("Grades have not been published yet."))
    if not upload.students.exists():
        message = _("%(lms)s matches students by %(key)s, and no student here has one.")
        raise Refused(message % {"lms": lms.label, "key": upload.key.label})
    return csv_download(f"{only or course} for {lms.name}", upload.rows(), quote_all=lms.quotes_all)


@serialize_edits
def columns(request: Request, course_id: UUID, lms_name: str) -> HttpResponse:
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    course, lms = member.course, _format_or_404(lms_name)
    form = ColumnsForm(posted(request), course, lms)
    if form.is_valid():
        key, left_out = form.cleaned_data["key"], form.cleaned_data["left_out"]
        columns_save(course, lms, columns=form.columns, key=key, left_out=left_out)
        messages.success(request, _("Saved, for this and later files for %(lms)s.") % {"lms": lms.label})
        return redirect(reverse("lms", args=[course.pk, lms.name], query=request.GET))
    return render(request, "lms/columns.html", {"member": member, "course": course, "lms": lms, "form": form})


def course_export(request: Request, course_id: UUID) -> HttpResponseBase:
    course = member_or_404(request.user, course_id, INSTRUCTORS).course
    return zip_download(f"{course} export", export_entries(course))


def assignment_export(request: Request, assignment_id: UUID) -> HttpResponseBase:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    return zip_download(f"{seat.assignment} export", export_entries(seat.course, only=seat.assignment))


def _format_or_404(name: str) -> Format:
    if name not in FORMATS:
        raise Http404
    return FORMATS[name]


def _chosen_assignment(request: Request, course: Course) -> Assignment | None:
    if not (wanted := request.GET.get("assignment")):
        return None
    for assignment in course.assignments.defer("instructions"):
        if str(assignment.pk) == wanted:
            return assignment
    raise Http404
