from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from fairmark.accounts.http import Request
from fairmark.accounts.models import User
from fairmark.common.query_cache import cached_lookup
from fairmark.courses.forms import CourseForm
from fairmark.courses.models import Enrolment, JoinRequest
from fairmark.courses.policy import ANYONE, member_or_404
from fairmark.courses.selectors import students_of
from fairmark.portal.agenda import items_for, to_do
from fairmark.rosters.forms import UploadForm


def home(request: Request) -> HttpResponse:
    user = request.user
    items = items_for(user, request.received_at)
    places = _places(user)
    members = [place for place in places if not place.dropped_at and not place.course.archived_at]
    context: dict[str, object] = {
        "to_do": to_do(items),
        "with_open_draft": [item for item in items if item.can_submit_draft and not item.is_excused],
        "to_self_assess": [item for item in items if item.reminders.is_self_assessment_due and not item.is_excused],
        "with_new_answer": [item for item in items if item.reminders.has_recent_answer(request.received_at)],
        "courses": [(member, [item for item in items if item.seat.member == member]) for member in members],
        "archived": [place for place in places if place.course.archived_at and not place.dropped_at],
        "dropped_from": [place.course for place in places if place.dropped_at and not place.course.archived_at],
        "is_student": any(not member.is_staff for member in members),
        "join_requests": _join_requests(user),
    }
    if user.can_create_courses and not places:
        context["first_course_form"] = CourseForm()
    return render(request, "portal/home.html", context)


def course(request: Request, course_id: UUID) -> HttpResponse:
    member = member_or_404(request.user, course_id, ANYONE)
    context: dict[str, object] = {
        "member": member,
        "course": member.course,
        "items": items_for(request.user, request.received_at, course_id),
    }
    if member.is_instructor:
        context["waiting"] = member.course.join_requests.count()
        if not member.course.archived_at and not students_of(course_id).exists():
            context["upload_form"] = UploadForm()
    return render(request, "portal/course.html", context)


@cached_lookup
def _places(user: User) -> QuerySet[Enrolment]:
    return Enrolment.objects.filter(user=user).select_related("course").order_by("-course__created_at")


@cached_lookup
def _join_requests(user: User) -> QuerySet[JoinRequest]:
    return JoinRequest.objects.filter(user=user).select_related("course")
