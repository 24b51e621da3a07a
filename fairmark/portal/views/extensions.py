from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.forms import posted, refusals_shown_in
from fairmark.courses.policy import STUDENTS, Seat, seat_or_404
from fairmark.courses.selectors import seat_and_student_or_404
from fairmark.portal.forms import ExtensionForm
from fairmark.submissions.lateness import late_penalties
from fairmark.submissions.selectors import own_version
from fairmark.workflows import extensions


@serialize_edits
def edit(request: Request, assignment_id: UUID, student_id: int) -> HttpResponse:
    seat, student = seat_and_student_or_404(request.user, assignment_id, student_id)
    extension = seat.assignment.extensions.filter(student=student).first()
    with timezone.override(seat.course.time_zone):
        form = ExtensionForm(posted(request), extension)
        if form.is_valid():
            with refusals_shown_in(form):
                cautions = extensions.extension_grant(seat, student, **form.deadlines(), now=request.received_at)
                messages.success(request, _("%(name)s has the extension.") % {"name": student})
                messages.warning(request, " ".join(cautions))  # an empty message is dropped
                return redirect("extension", assignment_id, student_id)
        theirs = Seat(seat.assignment, student, extension)
        version = own_version(theirs)
        context = {
            "seat": seat,
            "student": student,
            "form": form,
            "extension": extension,
            "review_deadline": theirs.review_deadline,
            "version": version,
            "is_waived": version and version.is_late and version.submission.team.is_penalty_waived,
            "penalty": version and late_penalties(seat.assignment).get(version.submission_id),
        }
        return render(request, "portal/extension.html", context)


@require_POST
def remove(request: Request, assignment_id: UUID, student_id: int) -> HttpResponse:
    extensions.extension_remove(*seat_and_student_or_404(request.user, assignment_id, student_id))
    return redirect("extension", assignment_id, student_id)


@require_POST
def waive(request: Request, assignment_id: UUID, student_id: int) -> HttpResponse:
    seat, student = seat_and_student_or_404(request.user, assignment_id, student_id)
    extensions.penalty_waive(seat, student, waived="undo" not in request.POST)
    return redirect("extension", assignment_id, student_id)


@require_POST
def finish(request: Request, assignment_id: UUID) -> HttpResponse:
    extensions.extension_finish(seat_or_404(request.user, assignment_id, STUDENTS), now=request.received_at)
    return redirect("assignment", assignment_id)
