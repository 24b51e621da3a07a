import secrets
from uuid import UUID, uuid4

from django.db import transaction

from fairmark.accounts.models import User
from fairmark.courses.models import Course, Role


def new_code() -> str:
    """The secret part of a personal or join link. Hexadecimal, which no chat program mistakes for punctuation."""
    return secrets.token_hex(16)


def course_lock(course: Course) -> None:
    """Make changes to one course wait for each other until the transaction ends."""
    Course.objects.select_for_update(no_key=True).get(pk=course.pk)


@transaction.atomic
def course_create(*, instructor: User, title: str, time_zone: str, id: UUID | None = None) -> Course:
    """With an `id`, sending the same form twice makes one course."""
    course, is_new = Course.objects.get_or_create(
        pk=id or uuid4(), defaults={"title": title, "time_zone": time_zone, "is_demo": instructor.is_demo}
    )
    if is_new:
        course.enrolments.create(
            user=instructor,
            role=Role.INSTRUCTOR,
            name=instructor.name,
            login=instructor.login,
            email=instructor.address,
        )
    return course


def course_update(course: Course, *, title: str, time_zone: str) -> None:
    Course.objects.filter(pk=course.pk).update(title=title, time_zone=time_zone)
