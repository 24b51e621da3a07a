from collections.abc import Iterable, Iterator
from itertools import chain

from django.db.models import QuerySet
from django.http import HttpResponseBase

from fairmark.common.http import Row, csv_download
from fairmark.common.numbers import rounded
from fairmark.courses.policy import Seat, in_sight
from fairmark.grading.draft import draft_or_refused
from fairmark.grading.models import Grade, Publication
from fairmark.grading.selectors import publication_or_refused

COLUMNS = (
    "name",
    "login",
    "status",
    "consensus",
    "late_penalty",
    "review_grade",
    "reviews_done",
    "reviews_due",
    "crowd_grade",
    "adjustment",
    "final_grade",
    "letter",
    "note",
)


def draft_download(seat: Seat) -> HttpResponseBase:
    draft = draft_or_refused(seat.assignment)
    results = draft.results().filter(in_sight(seat.member, "student__"), student__dropped_at=None)
    grades = map(draft.grade, results.order_by("student__login").iterator())
    return csv_download(f"{seat.assignment.title} latest grades", chain([COLUMNS], grade_rows(grades)))


def published_download(seat: Seat) -> HttpResponseBase:
    publication = publication_or_refused(seat.assignment)
    grades = published_grades(publication).filter(in_sight(seat.member, "student__"), student__dropped_at=None)
    rows = grade_rows(rescale_grades(grades.iterator(), publication))
    return csv_download(f"{seat.assignment.title} published grades", chain([COLUMNS], rows))


def published_grades(publication: Publication) -> QuerySet[Grade]:
    return publication.current_grades().select_related("student", "result").order_by("student__login")


def rescale_grades(grades: Iterable[Grade], publication: Publication) -> Iterator[Grade]:
    """Yield `grades` on the scale of `publication`, including those that are from an earlier publication."""
    publications = Publication.objects.filter(assignment=publication.assignment_id).only("top").in_bulk()
    for grade in grades:
        grade.publication = publications[grade.publication_id]
        yield grade.rescale_final_grade(publication.top)


def grade_rows(grades: Iterable[Grade]) -> Iterator[Row]:
    """Under `COLUMNS`."""
    for grade in grades:
        result, adjustment = grade.result, None
        if grade.status == Grade.Status.OVERRIDDEN and grade.final_grade is not None and grade.curved_grade is not None:
            adjustment = grade.final_grade - grade.curved_grade
        yield (
            grade.student.name,
            grade.student.login,
            str(grade.status),
            rounded(grade.consensus),
            rounded(result.late_penalty),
            rounded(result.review_grade),
            result.reviews_done,
            result.reviews_due,
            rounded(grade.crowd_grade),
            rounded(adjustment),
            rounded(grade.final_grade),
            grade.letter,
            grade.reason,
        )
