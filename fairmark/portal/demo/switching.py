"""Looking at the demo course through another of its invented accounts."""

from django.db.models import Exists, OuterRef, QuerySet

from fairmark.accounts.models import User
from fairmark.courses.models import Enrolment, Role

# What each of the banner's buttons asks for: a role, and which of those who have it.
PARTS = {
    "instructor": (Role.INSTRUCTOR, 0),
    "ta": (Role.TA, 0),
    "student-1": (Role.STUDENT, 0),
    "student-2": (Role.STUDENT, 1),
    "student-3": (Role.STUDENT, 2),
}


def invented_place(user: User) -> Enrolment | None:
    return _invented_places().filter(user=user).first()


def account_for(part: str, beside: Enrolment) -> User | None:
    """Students are counted from the last, since those have work to hand in and a team to form."""
    role, index = PARTS[part]
    # Whoever set up a second factor has made that account their own.
    places = _invented_places().filter(course=beside.course_id, role=role, user__second_factor=None)
    found = places.select_related("user").order_by("-pk" if role == Role.STUDENT else "pk")[index : index + 1]
    return found[0].user if found else None


def _invented_places() -> QuerySet[Enrolment]:
    """Never that of a visitor to the demo, who is a real person, nor of an account that opens any other course."""
    elsewhere = Enrolment.objects.filter(user=OuterRef("user")).exclude(pk=OuterRef("pk"))
    invented = Enrolment.objects.filter(course__is_demo=True, user__is_demo=True, user__is_invented=True)
    return invented.filter(~Exists(elsewhere), user__is_active=True, dropped_at=None)
