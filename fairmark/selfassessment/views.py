from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from fairmark.accounts.http import Request
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.forms import posted, refusals_shown_in
from fairmark.courses.policy import STUDENTS, seat_or_404
from fairmark.selfassessment.forms import SelfAssessmentForm
from fairmark.selfassessment.selectors import own_assessment
from fairmark.selfassessment.services import self_assessment_save
from fairmark.submissions.selectors import own_version


@serialize_edits
def assess(request: Request, assignment_id: UUID) -> HttpResponse:
    seat, now = seat_or_404(request.user, assignment_id, STUDENTS), request.received_at
    version = own_version(seat)
    own = own_assessment(seat, version, now)
    # What is sent too late still comes back on the page, so that its words are not lost.
    if request.method != "POST" and not (own and own.is_open):
        return redirect("assignment", assignment_id)
    form = SelfAssessmentForm(posted(request), assignment=seat.assignment, given=own.given if own else None)
    if form.is_valid():
        with refusals_shown_in(form):
            self_assessment_save(
                seat,
                points=form.given_points(),
                criterion_comments=form.given_comments(),
                comment=form.cleaned_data["comment"],
                now=now,
            )
            messages.success(request, _("Your self-assessment has been saved."))
            return redirect("assignment", assignment_id)
    return render(request, "selfassessment/form.html", {"seat": seat, "form": form, "version": version})
