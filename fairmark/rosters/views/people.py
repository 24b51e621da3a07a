"""The instructor's side of enrolment."""

from itertools import chain
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Value
from django.db.models.functions import Coalesce, NullIf
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.forms import posted, refusals_shown_in
from fairmark.common.http import csv_download, page_of, search_words, site_link
from fairmark.common.searching import Folded
from fairmark.common.sorting import sorted_query
from fairmark.courses.models import Role
from fairmark.courses.policy import INSTRUCTORS, member_or_404
from fairmark.courses.sections import in_any_section
from fairmark.courses.selectors import named
from fairmark.courses.services import invitations, joining
from fairmark.rosters.forms import StaffForm, UploadForm
from fairmark.rosters.selectors import LISTS, NOT_JOINED, places_of, sections_of

REQUESTS_SHOWN = 300
SORTS = {
    "name": Folded(Coalesce(NullIf("name", Value("")), "login")),
    "id": NullIf("student_id", Value("")),
    "section": Folded(NullIf("section", Value(""))),
    "group": Folded(NullIf("group", Value(""))),
}


def people(request: Request, course_id: UUID) -> HttpResponse:
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    course, form = member.course, StaffForm(posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            added = invitations.people_invite(course=course, **form.cleaned_data)
            messages.success(request, _added(added, known=len(form.cleaned_data["people"]) - added))
            return redirect("people", course.pk)
    show = request.GET["show"] if request.GET.get("show") in LISTS else "enrolled"
    students, sections = places_of(course).filter(role=Role.STUDENT), sections_of(course)
    has_students = students.exists()
    if (section := request.GET.get("section")) in sections:
        students = students.filter(in_any_section("section", [section]))
    listed, sort = sorted_query(request, students.filter(LISTS[show], named(search_words(request))), SORTS)
    context = {
        "member": member,
        "course": course,
        "form": form,
        "upload_form": UploadForm(),
        "staff": places_of(course).exclude(role=Role.STUDENT).order_by("role", "name"),
        "has_students": has_students,
        "show": show,
        "sections": sections,
        "counts": students.aggregate(**{name: Count("pk", filter=which) for name, which in LISTS.items()}),
        "page": page_of(request, listed),
        "sort": sort,
        "not_joined": places_of(course).filter(NOT_JOINED).count(),
        "join_requests": joining.join_requests(course)[:REQUESTS_SHOWN],
    }
    return render(request, "rosters/people.html", context)


def _added(added: int, *, known: int) -> str:
    sentences = [ngettext("Added %(count)s person.", "Added %(count)s people.", added) % {"count": added}]
    if known:
        note = ngettext(
            "%(count)s was on the list already, and did not change.",
            "%(count)s were on the list already, and did not change.",
            known,
        )
        sentences.append(note % {"count": known})
    return " ".join(sentences)


def personal_links(request: Request, course_id: UUID) -> HttpResponseBase:
    course = member_or_404(request.user, course_id, INSTRUCTORS).course
    fields = ["name", "email", "student_id", "lms_login", "section", "role"]
    waiting = places_of(course).filter(NOT_JOINED).values_list(*fields, "invite_code").iterator()
    rows = ([*values, site_link(request, reverse("invitation", args=[code]))] for *values, code in waiting)
    return csv_download(f"{course.title} personal links", chain([[*fields, "link"]], rows))


@require_POST
def join_link(request: Request, course_id: UUID) -> HttpResponse:
    course = member_or_404(request.user, course_id, INSTRUCTORS).course
    if "revoke" in request.POST:
        joining.join_link_revoke(course)
        messages.success(request, _("The join link no longer works."))
    else:
        joining.join_link_open(course)
    return redirect("people", course.pk)


@require_POST
def decide_requests(request: Request, course_id: UUID) -> HttpResponse:
    course = member_or_404(request.user, course_id, INSTRUCTORS).course
    ids = [int(text) for text in request.POST.getlist("request") if text.isdecimal() and len(text) < 19]
    if "reject" in request.POST:
        count = joining.join_requests_reject(course=course, request_ids=ids)
        messages.success(request, _("Turned away %(count)s.") % {"count": count})
    else:
        count = joining.join_requests_approve(course=course, request_ids=ids)
        messages.success(request, _("Approved %(count)s.") % {"count": count})
    return redirect("people", course.pk)
