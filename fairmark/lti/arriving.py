"""Giving someone who launches their place in the linked course."""

from dataclasses import asdict
from datetime import datetime

from django.db import transaction
from django.utils.translation import gettext as _

from fairmark.accounts.models import User
from fairmark.common.errors import Refused
from fairmark.courses.models import Enrolment, Role
from fairmark.courses.services.course import course_lock
from fairmark.lti.members import members_settle
from fairmark.lti.message import Message
from fairmark.lti.models import Link, Member
from fairmark.lti.outbox import scores_queue_again
from fairmark.workflows.dropping import students_drop, students_restore


class NeedsProof(Refused):
    """Their place is, or may be, one that an account holds. Signing in to that account settles it."""


@transaction.atomic
def member_note(link: Link, message: Message, *, now: datetime) -> Member:
    """Record that the LMS has them in the course. An archived course takes nobody new."""
    course_lock(link.course)
    known = link.members.filter(subject=message.subject).select_related("place").first()
    member = known or Member(link=link, subject=message.subject, role=message.role)
    if link.course.archived_at:
        return member
    if member.place is None:
        member.person = asdict(message.person)
    elif member.role != message.role:
        _role_follow(member.place, message.role)
    if member.place and member.was_dropped and message.role is Role.STUDENT:
        students_restore(link.course, [member.place])
        member.was_dropped = False
    member.role, member.seen_at = message.role, now
    member.save()
    if member.place is None:
        members_settle(link)
    return link.members.select_related("place").get(pk=member.pk)


def require_open_place(link: Link, member: Member) -> Enrolment:
    """The member's place, if no account holds it."""
    place = member.place
    if place and place.user_id:
        raise NeedsProof(
            _("Your place in this course belongs to a Fairmark account. Sign in to it once to connect it.")
        )
    if link.course.archived_at:
        raise NeedsProof(_("This course is archived, and takes nobody new."))
    if place is None:
        raise NeedsProof(
            _(
                "You may be on the class list already. "
                "If you have a Fairmark account, sign in to it once to connect it. "
                "If not, ask your instructor to confirm who you are, then open this link again."
            )
        )
    _require_fit(place, member)
    return place


@transaction.atomic
def place_take(link: Link, member: Member, user: User, *, now: datetime) -> Enrolment:
    course = link.course
    course_lock(course)
    if member.place:
        member.place.refresh_from_db()
    if own := course.enrolments.filter(user=user).first():
        if own != member.place and not course.archived_at:
            _member_move(link, member, own, now)
        _require_fit(own, member)
        return own
    place = require_open_place(link, member)
    place.user, place.invite_code, place.name = user, None, place.name or user.name
    if place.is_staff:  # an address must not earn a teaching assistant the place that was kept for an instructor
        place.role = member.role
    place.save(update_fields=["user", "invite_code", "name", "role"])
    course.join_requests.filter(user=user).delete()
    return place


def _require_fit(place: Enrolment, member: Member) -> None:
    if place.dropped_at:
        raise Refused(_("You are no longer on this course's class list. If that is a mistake, tell your instructor."))
    if place.is_staff and member.role == Role.STUDENT:
        raise Refused(
            _("You are a student in the LMS but staff in Fairmark. An instructor needs to correct one of them.")
        )


def _member_move(link: Link, member: Member, own: Enrolment, now: datetime) -> None:
    """Their account has a place, so one that was only matched by its details was not theirs, or was a second."""
    rival = link.members.filter(place=own)
    if link.platform.identities.filter(user=own.user, subject__in=rival.values("subject")).exists():
        raise Refused(_("Your place in this course is connected to another person in the LMS. Tell your instructor."))
    rival.delete()  # had only the details, and no proof
    scores_queue_again(own.lms_scores.all(), now=now)
    if member.place and member.place.user_id is None:
        students_drop(link.course, [member.place], now=now)
    link.members.filter(pk=member.pk).update(place=own, person={})


def _role_follow(place: Enrolment, role: Role) -> None:
    """Among staff only, since a student has work and reviews. A course keeps its last instructor."""
    others = place.course.enrolments.filter(role=Role.INSTRUCTOR).exclude(user=None).exclude(pk=place.pk)
    if place.is_staff and role is not Role.STUDENT and others.exists():
        Enrolment.objects.filter(pk=place.pk).update(role=role, only_sections=[])
