"""A course's published grades side by side."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

from django.db.models import Case, Exists, FloatField, OuterRef, Subquery, Sum, When
from django.db.models.functions import Cast

from fairmark.common.http import Row
from fairmark.common.numbers import exact, rounded
from fairmark.common.searching import Folded
from fairmark.courses.models import Course, Enrolment
from fairmark.grading.models import Grade, Publication

BATCH = 2_000  # students


@dataclass(frozen=True)
class Line:
    student: Enrolment
    grades: list[Grade | None]  # None where the student joined after the publication
    percent: Decimal | None  # points earned over points possible; what is excused or still to come is in neither

    @property
    def is_incomplete(self) -> bool:
        return any(grade and grade.status == Grade.Status.PENDING for grade in self.grades)


def gradebook_columns(course: Course) -> list[Publication]:
    """The latest publication of each assignment that has one."""
    later = Publication.objects.filter(assignment=OuterRef("assignment"), number__gt=OuterRef("number"))
    latest = Publication.objects.filter(~Exists(later), assignment__course=course)
    return list(latest.select_related("assignment").order_by("assignment"))


def gradebook_lines(columns: Sequence[Publication], students: Iterable[Enrolment]) -> Iterator[Line]:
    """Read a batch at a time, so that a download's memory does not grow with the class."""
    assignment_ids = [column.assignment_id for column in columns]
    publications = Publication.objects.filter(assignment__in=assignment_ids).only("assignment", "top").in_bulk()
    max_grades = {column.assignment_id: column.top for column in columns}
    grades = Grade.objects.filter_published().filter(publication__in=list(publications))
    shown = grades.only("publication", "student", "status", "final_grade", "curved_grade", "letter")
    waiting = iter(students)
    while batch := list(islice(waiting, BATCH)):
        found = {}
        for grade in shown.filter(student__in=batch):
            grade.publication = publications[grade.publication_id]
            assignment_id = grade.publication.assignment_id
            found[grade.student_id, assignment_id] = grade.rescale_final_grade(max_grades[assignment_id])
        for student in batch:
            yield _line(student, [found.get((student.pk, one.assignment_id)) for one in columns], columns)


def gradebook_sorts(columns: Sequence[Publication]) -> dict[str, Any]:
    """What students can be put in order of: their name, their total, and each assignment by its id."""
    graded = Grade.objects.filter_published().filter(student=OuterRef("pk"), final_grade__isnull=False)
    fraction = Cast("final_grade", FloatField()) / Cast("publication__top", FloatField())
    max_grade = Case(
        *(When(publication__assignment=column.assignment_id, then=float(column.top)) for column in columns),
        default=1.0,  # gives the expression a type when `columns` is empty, which PostgreSQL's SUM requires
    )
    total = graded.values("student").annotate(share=Sum(fraction * max_grade) / Sum(max_grade)).values("share")
    sorts: dict[str, Any] = {"name": Folded("name"), "total": Subquery(total)}
    for one in columns:
        column_grade = graded.filter(publication__assignment=one.assignment_id).annotate(fraction=fraction)
        sorts[one.assignment_id.hex] = Subquery(column_grade.values("fraction"))
    return sorts


def gradebook_rows(columns: Sequence[Publication], lines: Iterable[Line]) -> Iterator[Row]:
    taken: set[str] = set()
    titles = [claim_title(one.assignment.title, taken) for one in columns]
    headings = [
        heading
        for title, one in zip(titles, columns, strict=True)
        for heading in (
            f"{title} (out of {exact(one.top)})",
            f"{title}: letter",
            f"{title}: status",
        )
    ]
    yield "name", "login", "student_id", "section", *headings, "total_percent"
    for line in lines:
        cells = [
            cell
            for grade in line.grades
            for cell in ((rounded(grade.final_grade), grade.letter, grade.status) if grade else (None, None, None))
        ]
        student = line.student
        yield student.name, student.login, student.student_id, student.section, *cells, rounded(line.percent)


def claim_title(wanted: str, taken: set[str]) -> str:
    """Whatever reads columns by name would lose one of two with the same title. To Canvas, "(2)" would be an id."""
    title, number = wanted, 1
    while title.casefold() in taken:
        number += 1
        title = f"{wanted} - {number}"
    taken.add(title.casefold())
    return title


def _line(student: Enrolment, grades: list[Grade | None], columns: Sequence[Publication]) -> Line:
    counted = [
        (grade.final_grade, column.top)
        for grade, column in zip(grades, columns, strict=True)
        if grade and grade.final_grade is not None
    ]
    earned = sum((final for final, _ in counted), Decimal(0))
    return Line(student, grades, 100 * earned / sum(top for _, top in counted) if counted else None)
