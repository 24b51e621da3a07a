from django.db.models import Q, QuerySet

from fairmark.courses.models import Course, Enrolment
from fairmark.courses.selectors import students_of

NOT_JOINED = Q(user=None, dropped_at=None)
LISTS = {"enrolled": Q(dropped_at=None), "waiting": NOT_JOINED, "dropped": Q(dropped_at__isnull=False)}


def places_of(course: Course) -> QuerySet[Enrolment]:
    """Everyone who is or was in the course. What remains of an erased student is nobody."""
    return course.enrolments.filter(erased_at=None).order_by("name", "pk")


def sections_of(course: Course) -> list[str]:
    sections = students_of(course.pk).exclude(section="").order_by("section").values_list("section", flat=True)
    return list(sections.distinct())
