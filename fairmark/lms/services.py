from collections.abc import Sequence

from django.db import transaction

from fairmark.courses.models import Course
from fairmark.courses.services.course import course_lock
from fairmark.lms.formats.base import Format
from fairmark.lms.models import Column, Matching


@transaction.atomic
def columns_save(course: Course, lms: Format, *, columns: Sequence[Column], key: str, left_out: Sequence[int]) -> None:
    course_lock(course)
    matching, _ = Matching.objects.update_or_create(course=course, lms=lms.name, defaults={"key": key})
    matching.left_out.set(left_out)
    Column.objects.bulk_create(
        columns, update_conflicts=True, unique_fields=["assignment", "lms"], update_fields=["header", "points"]
    )
