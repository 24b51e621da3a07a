"""Enrolling by the join link. Anyone may hold it, so the instructor approves each person."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Coalesce, NullIf
from django.utils.translation import gettext as _

from fairmark.accounts.claimed_emails import confirm_claimed_email
from fairmark.accounts.models import User
from fairmark.accounts.services import user_register
from fairmark.common.errors import Refused
from fairmark.common.searching import Folded
from fairmark.courses.models import Course, Enrolment, JoinRequest, Role
from fairmark.courses.services.course import course_lock, new_code
from fairmark.courses.services.demo_limits import require_account_fits, require_address_fits


def join_link_open(course: Course) -> None:
    Course.objects.filter(pk=course.pk, join_code=None).update(join_code=new_code())


def join_link_revoke(course: Course) -> None:
    Course.objects.filter(pk=course.pk).update(join_code=None)


@transaction.atomic
def join_request_create(*, course: Course, user: User) -> None:
    """Ask for a place. An unsaved account is created. Nothing here looks up `user.claimed_email`."""
    require_address_fits(course, user.claimed_email or user.address)
    if user.pk:
        require_account_fits(course, user)
    if course.enrolments.filter(Q(login=user.login) | Q(email=user.login)).exists():
        raise Refused(
            _("This address is, or was, on the class list. Sign in, or use the personal link from your instructor.")
        )
    if user.pk is None:
        user.is_demo, user.is_vouched_for = course.is_demo, False
        user_register(user)
    JoinRequest.objects.get_or_create(course=course, user=user)


def join_requests(course: Course) -> QuerySet[JoinRequest]:
    """The waiting requests, each marked if it could be someone's second place or an attempt at a classmate's."""
    places = course.enrolments.alias(folded_name=Folded("name"))
    others = course.join_requests.alias(folded_name=Folded("user__name")).exclude(pk=OuterRef("pk"))
    name, address = Folded(OuterRef("user__name")), OuterRef("sign_in_name")
    return (
        course.join_requests.select_related("user")
        .annotate(sign_in_name=Coalesce(NullIf("user__claimed_email", Value("")), "user__login"))
        .annotate(
            has_other_account=Exists(User.objects.filter(login=OuterRef("user__claimed_email"))),
            address_is_listed=Exists(places.filter(Q(login=address) | Q(email=address))),
            name_is_listed=Exists(places.filter(folded_name=name)) | Exists(others.filter(folded_name=name)),
        )
        .order_by(Folded("user__name"), "pk")
    )


@transaction.atomic
def join_requests_approve(*, course: Course, request_ids: Collection[int]) -> int:
    course_lock(course)
    chosen = course.join_requests.filter(pk__in=request_ids)
    users = [request.user for request in chosen.select_related("user")]
    logins = [user.sign_in_name for user in users]
    if taken := course.enrolments.filter(Q(login__in=logins) | Q(email__in=logins)).first():
        raise Refused(
            _("%(login)s is on the class list already. Give its owner their personal link instead.")
            % {"login": taken.login}
        )
    for user in users:
        if not confirm_claimed_email(user):
            raise Refused(
                _("%(email)s has another account. Turn this request away, and ask them to sign in before they join.")
                % {"email": user.claimed_email}
            )
    Enrolment.objects.bulk_create(
        Enrolment(course=course, user=user, role=Role.STUDENT, name=user.name, login=user.login, email=user.address)
        for user in users
    )
    User.objects.filter(pk__in=[user.pk for user in users]).update(is_vouched_for=True)
    chosen.delete()
    return len(users)


@transaction.atomic
def join_requests_reject(*, course: Course, request_ids: Collection[int]) -> int:
    chosen = course.join_requests.filter(pk__in=request_ids)
    user_ids = list(chosen.values_list("user", flat=True))
    chosen.delete()
    # An account that was made only for this request goes with it, which frees its address.
    User.objects.filter(pk__in=user_ids, is_vouched_for=False, join_requests=None, enrolments=None).delete()
    return len(user_ids)
