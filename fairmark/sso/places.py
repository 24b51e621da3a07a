"""Giving someone the places that class lists keep for them."""

from django.db import transaction
from django.db.models import Q

from fairmark.accounts.models import User
from fairmark.courses.models import Course, Enrolment, Role
from fairmark.courses.services.course import course_lock
from fairmark.sso.claims import Claims


def places_take(user: User, claims: Claims) -> bool:
    """Return whether there were any. With none waiting, this is one query."""
    theirs = Enrolment.objects.filter(_listed_as(claims), dropped_at=None)
    waiting = theirs.filter(user=None, invite_code__isnull=False)
    courses = Course.objects.filter(pk__in=waiting.values("course"), is_demo=False, archived_at=None)
    taken = False
    for course in courses.exclude(enrolments__user=user):
        with transaction.atomic():
            course_lock(course)
            # If their details are on two rows, the list is wrong and we cannot tell which is meant.
            if theirs.filter(course=course).count() != 1 or course.enrolments.filter(user=user).exists():
                continue
            # The place keeps the list's name, even none: listing an address must not reveal whose it is.
            if waiting.filter(course=course).update(user=user, invite_code=None):
                course.join_requests.filter(user=user).delete()
                taken = True
    return taken


def _listed_as(claims: Claims) -> Q:
    listed = Q(pk__in=[])
    if claims.address:
        listed |= Q(email=claims.address)
    if claims.username:
        # Beyond ASCII, folding the case can turn one person's username into another's.
        same = Q(lms_login__iexact=claims.username) if claims.username.isascii() else Q(lms_login=claims.username)
        listed |= same & Q(role=Role.STUDENT)
    if claims.student_id:
        listed |= Q(student_id=claims.student_id, role=Role.STUDENT)
    return listed
