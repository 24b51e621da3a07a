"""Linking a course in an LMS to one here, and keeping up with what its launches say."""

from datetime import datetime
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from fairmark.accounts.models import User
from fairmark.common.errors import Refused
from fairmark.courses.models import Assignment, Course, Role
from fairmark.courses.services.course import course_create, course_lock
from fairmark.lti.message import Message
from fairmark.lti.models import Link, Placement, Platform, Score
from fairmark.lti.outbox import scores_queue_again


def link_of(platform: Platform, message: Message) -> Link | None:
    return platform.links.filter(context_id=message.context_id).select_related("course").first()


def linkable_courses(user: User) -> QuerySet[Course]:
    taught = Course.objects.filter(enrolments__user=user, enrolments__role=Role.INSTRUCTOR)
    return taught.filter(lms_link=None, archived_at=None, is_demo=False).order_by("-created_at")


def may_create_course(platform: Platform, user: User) -> bool:
    return platform.instructors_create_courses or user.can_create_courses


def link_create(
    platform: Platform,
    message: Message,
    user: User,
    *,
    now: datetime,
    course: Course | None = None,
    title: str = "",
    time_zone: str = "",
) -> None:
    """To `course`, or else to a new one. If the LMS's course has been linked meanwhile, that link stands."""
    if course is None and not may_create_course(platform, user):
        raise Refused(_("You may not create courses. Fairmark's administrator can allow it."))
    try:
        with transaction.atomic():
            course = course or course_create(instructor=user, title=title, time_zone=time_zone)
            platform.links.create(course=course, context_id=message.context_id, sync_asked_at=now)
    except IntegrityError:
        if not link_of(platform, message):
            raise Refused(_("That course has been linked to another in the meantime.")) from None


@transaction.atomic
def link_remove(course: Course) -> None:
    """Places, accounts and whatever the LMS was sent all stay."""
    course_lock(course)
    Link.objects.filter(course=course).delete()


def link_refresh(link: Link, message: Message) -> None:
    """Some launches carry no service, which does not mean that it is gone."""
    given = {name: getattr(message, name) for name in ("title", "roster_url", "columns_url", "scopes")}
    if news := {name: value for name, value in given.items() if value and value != getattr(link, name)}:
        Link.objects.filter(pk=link.pk).update(**news)


def assignment_in(link: Link, assignment_id: str) -> Assignment | None:
    """A link that the LMS copied from last term names an assignment of another course, which is not to be opened."""
    try:
        return link.course.assignments.filter(pk=UUID(assignment_id)).first()
    except ValueError:
        return None


@transaction.atomic
def column_note(link: Link, assignment: Assignment, message: Message, *, now: datetime) -> None:
    """The first launch tells us the column. An instructor's can change it, as after replacing the link.

    A column that has taken grades is kept: the launch may be from a copy that is about to become another assignment.
    """
    if not message.column_url or link.course.archived_at:
        return
    placement = link.placement_for(assignment)
    if placement.column_url == message.column_url:
        return
    # The activity has been pointed at this assignment, so whichever had its column must look for its own.
    link.placements.filter(column_url=message.column_url).update(column_url="")
    may_move = message.role is Role.INSTRUCTOR and not placement.scores.filter(state=Score.State.SENT).exists()
    if may_move or not placement.column_url:
        Placement.objects.filter(pk=placement.pk).update(column_url=message.column_url)
        scores_queue_again(placement.scores.all(), now=now)
