"""Personal links, which tie a place to an account for someone who holds both."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import ProtectedError, Q
from django.utils.translation import gettext as _

from fairmark.accounts.claimed_emails import confirm_claimed_email
from fairmark.accounts.models import User
from fairmark.accounts.services import user_register
from fairmark.common.errors import Refused
from fairmark.courses.models import Course, Enrolment, JoinRequest, Role
from fairmark.courses.places import new_place
from fairmark.courses.services.course import course_lock, new_code
from fairmark.courses.services.demo_limits import require_account_fits
from fairmark.sheets.roster_people import Person


@transaction.atomic
def people_invite(*, course: Course, people: Sequence[Person], role: Role) -> int:
    """Give each new address a place and a personal link, whether or not it has an account. Return how many."""
    course_lock(course)
    taken = {key for keys in course.enrolments.values_list("login", "email") for key in keys}
    newcomers = [person for person in people if person.email not in taken]
    Enrolment.objects.bulk_create([new_place(course, person, role, taken) for person in newcomers])
    return len(newcomers)


@transaction.atomic
def invitation_renew(place: Enrolment) -> None:
    """Replace a link that went to the wrong person."""
    course_lock(place.course)
    if not Enrolment.objects.filter(pk=place.pk, user=None, erased_at=None).update(invite_code=new_code()):
        raise Refused(_("%(name)s has joined already.") % {"name": place})


@transaction.atomic
def invitation_accept(place: Enrolment, *, user: User) -> None:
    """Give the place to an account, unless the two have different addresses. An unsaved account is created."""
    course = place.course
    course_lock(course)
    email = user.claimed_email or user.address
    if email and place.email and email != place.email and not _has_campus_address(user):
        raise Refused(_("This link is for another address. Sign out, then open it again."))
    if user.pk is None:
        _free_address(user.address, course)
        user.is_demo = course.is_demo
        user_register(user)
    require_account_fits(course, user)
    if course.enrolments.filter(user=user).exists():
        raise Refused(_("You have a place in this course already. This link is for someone else."))
    if place.email == user.claimed_email and not confirm_claimed_email(user):
        raise Refused(_("Another account has this address. Sign in to that one, then open this link again."))
    unused = Enrolment.objects.filter(pk=place.pk, user=None, invite_code=place.invite_code, dropped_at=None)
    if not unused.update(user=user, invite_code=None, name=place.name or user.name):
        raise Refused(_("This link no longer works."))
    User.objects.filter(pk=user.pk, login=place.email).update(is_vouched_for=True)
    course.join_requests.filter(user=user).delete()


def _has_campus_address(user: User) -> bool:
    """A class list may have another of their addresses, and they cannot make a second account under that one."""
    return user.pk is not None and user.provider_links.exists()


def _free_address(address: str, course: Course) -> None:
    """Typing a classmate's address on this course's join page must not lock that classmate out.

    An account that has anything to do with another course is not this course's to delete.
    """
    elsewhere = JoinRequest.objects.exclude(course=course).values("user")
    holders = User.objects.filter(Q(login=address) | Q(claimed_email=address)) if address else User.objects.none()
    holders.filter(is_vouched_for=False, enrolments=None).exclude(pk__in=elsewhere).delete()


@transaction.atomic
def person_remove(place: Enrolment, *, by: Enrolment) -> None:
    course_lock(place.course)
    # The second test stops two instructors from removing each other at once.
    if place == by or not Enrolment.objects.filter(pk=by.pk).exists():
        raise Refused(_("You cannot remove yourself from the course."))
    try:
        Enrolment.objects.filter(pk=place.pk).delete()
    except ProtectedError:
        reason = _("%(name)s has work, reviews or grades in this course, and cannot be removed.") % {"name": place}
        advice = "" if place.is_staff else _("Drop them instead.")
        raise Refused(f"{reason} {advice}".strip()) from None
