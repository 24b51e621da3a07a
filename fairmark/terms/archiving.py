from datetime import datetime

from fairmark.courses.models import Course


def course_archive(course: Course, *, now: datetime) -> None:
    Course.objects.filter(pk=course.pk, archived_at=None).update(archived_at=now)


def course_unarchive(course: Course) -> None:
    Course.objects.filter(pk=course.pk).update(archived_at=None)
