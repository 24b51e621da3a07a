from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied

from fairmark.api.account import secret_link
from fairmark.api.bodies import Body, as_posted, valid
from fairmark.api.operations import RETRY_KEY, ApiRequest, chosen, cleaned, new_id, operation, sent
from fairmark.api.paging import page
from fairmark.api.shapes import Shape, one_of
from fairmark.courses.archive import even_if_archived
from fairmark.courses.forms import CourseForm
from fairmark.courses.models import Enrolment, Role
from fairmark.courses.policy import ANYONE, INSTRUCTORS, member_or_404
from fairmark.courses.services.course import course_create, course_update
from fairmark.courses.services.joining import join_link_open, join_link_revoke
from fairmark.terms.archiving import course_archive, course_unarchive
from fairmark.terms.copying import course_copy
from fairmark.terms.forms import CopyForm


class CourseSerializer(Shape):
    id = serializers.UUIDField(source="course_id")
    title = serializers.CharField(source="course.title")
    time_zone = serializers.CharField(source="course.time_zone")
    archived_at = serializers.DateTimeField(source="course.archived_at", allow_null=True)
    role = one_of(Role, help_text="Yours.")
    join_link = serializers.SerializerMethodField(help_text="For instructors, while it is open.")

    def get_join_link(self, member: Enrolment) -> str | None:
        return secret_link(self.context["request"], "join", member.course.join_code if member.is_instructor else None)


class CourseBody(Body):
    form = CourseForm
    time_zone = serializers.CharField(help_text="The name of a place, such as Europe/Paris, or UTC.")


class CopyBody(Body):
    form = CopyForm
    starts_on = serializers.DateField(required=False, help_text="When the first assignment opens, if there is one.")


class CourseFilters(Shape):
    archived = serializers.BooleanField(required=False)


@operation(lists=CourseSerializer, filters=CourseFilters)
def listing(request: ApiRequest) -> dict[str, Any]:
    """Your courses."""
    places = request.user.enrolments.filter(dropped_at=None).select_related("course")
    if (archived := chosen(request).get("archived")) is not None:
        places = places.filter(course__archived_at__isnull=not archived)
    return page(request, places)


@operation(takes=CourseBody, gives=CourseSerializer, status=201, parameters=[RETRY_KEY])
def create(request: ApiRequest) -> Enrolment:
    """Create a course, with you as its instructor."""
    if not request.user.can_create_courses:
        raise PermissionDenied(_("Your account cannot create courses."))
    body = cleaned(request)
    return _own_place(request, course_create(instructor=request.user, id=new_id(request, body), **body).pk)


@operation(gives=CourseSerializer)
def read(request: ApiRequest, course_id: UUID) -> Enrolment:
    """One of your courses."""
    return _own_place(request, course_id)


@operation(takes=CourseBody, gives=CourseSerializer)
def edit(request: ApiRequest, course_id: UUID) -> Enrolment:
    """Instructors: change the title or the time zone."""
    course = member_or_404(request.user, course_id, INSTRUCTORS).course
    values = {"title": course.title, "time_zone": course.time_zone} | sent(request)
    course_update(course, **valid(CourseForm(as_posted(values))))
    return _own_place(request, course_id)


@operation(takes=CopyBody, gives=CourseSerializer, status=201, parameters=[RETRY_KEY])
@even_if_archived()
def copy(request: ApiRequest, course_id: UUID) -> Enrolment:
    """Instructors: set the course up again for another term, without its students."""
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    if getattr(request.auth, "course_id", None):
        raise PermissionDenied(_("This token is for one course, and cannot make another."))
    body: dict[str, Any] = {"starts_on": None} | valid(CopyForm(as_posted(sent(request)), member.course))
    return _own_place(request, course_copy(member, id=new_id(request, body), **body).pk)


@operation()
@even_if_archived()
def archive(request: ApiRequest, course_id: UUID) -> None:
    """Instructors: make the course read-only."""
    course_archive(member_or_404(request.user, course_id, INSTRUCTORS).course, now=request.received_at)


@operation()
@even_if_archived()
def unarchive(request: ApiRequest, course_id: UUID) -> None:
    """Instructors: take the course out of the archive."""
    course_unarchive(member_or_404(request.user, course_id, INSTRUCTORS).course)


@operation(gives=CourseSerializer)
def open_join_link(request: ApiRequest, course_id: UUID) -> Enrolment:
    """Instructors: make a join link, unless there is one."""
    join_link_open(member_or_404(request.user, course_id, INSTRUCTORS).course)
    return _own_place(request, course_id)


@operation()
def revoke_join_link(request: ApiRequest, course_id: UUID) -> None:
    """Instructors: end the join link."""
    join_link_revoke(member_or_404(request.user, course_id, INSTRUCTORS).course)


def _own_place(request: ApiRequest, course_id: UUID) -> Enrolment:
    return member_or_404(request.user, course_id, ANYONE)
