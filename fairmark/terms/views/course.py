from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.forms import posted, refusals_shown_in, sent_form_id
from fairmark.courses.archive import even_if_archived
from fairmark.courses.policy import INSTRUCTORS, member_or_404
from fairmark.terms.archiving import course_archive, course_unarchive
from fairmark.terms.copying import course_copy, planned_assignments
from fairmark.terms.forms import CopyForm


@even_if_archived()
def copy(request: Request, course_id: UUID) -> HttpResponse:
    """The first post shows the new dates. One that sends back the day that was shown makes the course."""
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    form = CopyForm(posted(request), member.course)
    context = {"member": member, "course": member.course, "form": form}
    if form.is_valid():
        starts_on = form.cleaned_data.setdefault("starts_on", None)  # not asked of a course with no assignments
        if request.POST.get("previewed") == str(starts_on):
            with refusals_shown_in(form):
                course = course_copy(member, id=sent_form_id(request), **form.cleaned_data)
                messages.success(request, _("The course has been copied. Look over its dates, then add its students."))
                return redirect("course", course.pk)
        planned = [new for _old, new in planned_assignments(member.course, starts_on)]
        context |= {
            "previewed": str(starts_on),
            "planned": planned,
            "starts_in_past": any(one.opens_at < request.received_at for one in planned),
            "moves_weekdays": starts_on and form.started_on and starts_on.weekday() != form.started_on.weekday(),
        }
    return render(request, "terms/copy.html", context)


@require_POST
@even_if_archived()
def archive(request: Request, course_id: UUID) -> HttpResponse:
    course_archive(member_or_404(request.user, course_id, INSTRUCTORS).course, now=request.received_at)
    return redirect("course", course_id)


@require_POST
@even_if_archived()
def unarchive(request: Request, course_id: UUID) -> HttpResponse:
    course_unarchive(member_or_404(request.user, course_id, INSTRUCTORS).course)
    messages.success(request, _("The course is out of the archive, and can change again."))
    return redirect("course", course_id)
