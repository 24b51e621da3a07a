"""A file of published grades for an LMS, and what to know before uploading it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from django.db.models import Q, QuerySet

from fairmark.common.http import Row
from fairmark.common.numbers import rounded
from fairmark.courses.models import Assignment, Course, Enrolment
from fairmark.courses.selectors import students_of
from fairmark.grading.gradebook import gradebook_columns, gradebook_lines
from fairmark.grading.models import Grade, Publication
from fairmark.lms.formats.base import Format, Item, Key
from fairmark.lms.items import items_of, saved_columns
from fairmark.lms.keys import id_columns, key_for
from fairmark.lms.models import Matching
from fairmark.sheets.writing import Cell

# Less than half a stored grade's last place. 1.668333333 stands for a number that, tripled, is 5.005 and rounds up.
LOST_IN_STORING = Decimal("4e-10")


@dataclass(frozen=True)
class Target:
    """One assignment's column, with the students whose cell in it is blank."""

    publication: Publication
    item: Item
    header: str
    excused: QuerySet[Enrolment]
    ungraded: QuerySet[Enrolment]


@dataclass(frozen=True)
class Upload:
    lms: Format
    key: Key
    targets: list[Target]
    students: QuerySet[Enrolment]
    keyless: QuerySet[Enrolment]  # these and the next are not in the file
    left_out: QuerySet[Enrolment]

    @property
    def lacks_ids(self) -> bool:
        return bool(self.lms.without_id) and not all(target.item.id for target in self.targets)

    def rows(self) -> Iterator[Row]:
        columns = id_columns(self.key)
        students = self.students.annotate(**columns).iterator()
        graded = gradebook_lines([target.publication for target in self.targets], students)
        lines = (
            (
                one.student,
                [getattr(one.student, name) for name in columns],
                [*map(self._cell, self.targets, one.grades, strict=True)],
            )
            for one in graded
        )
        return self.lms.rows(self.key, [target.item for target in self.targets], lines)

    def _cell(self, target: Target, grade: Grade | None) -> Cell:
        if grade and grade.final_grade is not None:
            top = target.publication.top
            return rounded((grade.final_grade + LOST_IN_STORING) * (target.item.points or top) / top)
        return self.lms.excused if grade and grade.status == Grade.Status.EXCUSED else None


def upload_for(course: Course, lms: Format, *, only: Assignment | None = None) -> Upload:
    """From each student's published grades."""
    publications = [one for one in gradebook_columns(course) if only in (None, one.assignment)]
    matching = Matching.objects.filter(course=course, lms=lms.name).first()
    everyone = students_of(course.pk)
    unknown = Q(pk__in=matching.left_out.values("pk") if matching else [])
    key, keyless = key_for(lms, matching.key if matching else "", everyone.exclude(unknown))
    in_file = everyone.exclude(unknown).exclude(pk__in=keyless.values("pk"))
    items = items_of(course, lms, saved_columns(course, lms))
    targets = [_target(lms, one, items[one.assignment_id], in_file) for one in publications]
    return Upload(lms, key, targets, in_file, keyless, everyone.filter(unknown))


def _target(lms: Format, publication: Publication, item: Item, students: QuerySet[Enrolment]) -> Target:
    item = replace(item, points=rounded(item.points or publication.top))
    grades = publication.current_grades().values("student")
    is_excused = Q(status=Grade.Status.EXCUSED)
    excused = students.none() if lms.excused else students.filter(pk__in=grades.filter(is_excused))
    ungraded = students.exclude(pk__in=grades.filter(is_excused | Q(final_grade__isnull=False)))
    return Target(publication, item, lms.header(item), excused, ungraded)
