from collections.abc import Iterator

from django.template.loader import render_to_string

from fairmark.common.http import Row
from fairmark.common.numbers import exact
from fairmark.courses.models import Assignment, Course, Role
from fairmark.grading.consensus.methods import METHODS
from fairmark.grading.exports import COLUMNS, grade_rows, published_grades, rescale_grades
from fairmark.grading.gradebook import gradebook_columns
from fairmark.lms.export import evidence, work
from fairmark.sheets.zipping import Entry, csv_entry, text_entry


def export_entries(course: Course, *, only: Assignment | None = None) -> Iterator[Entry]:
    """One assignment comes with the earlier ones' reviews, if its method learns from them."""
    named = numbered_assignments(course)
    chosen = {name: one for name, one in named.items() if only in (None, one)}
    with_history = only is None or METHODS[only.method].uses_history
    read = chosen
    if only and with_history:
        read = dict(list(named.items())[: list(named.values()).index(only) + 1])
    highest = exact(max(one.top for one in read.values())) if read else ""
    command = f"fairmark aggregate reviews.csv --staff staff.csv --method {{}} --scale 0:{highest}"
    about = {"course": course, "assignments": [(name, one, command.format(one.method)) for name, one in chosen.items()]}
    yield text_entry(["README.txt"], render_to_string("lms/export.txt", about))
    yield csv_entry("students.csv", _student_rows(course))
    yield csv_entry("grades.csv", _grade_rows(course, chosen))
    yield csv_entry("reviews.csv", evidence.review_rows(read, with_practice=with_history))
    yield csv_entry("staff.csv", evidence.staff_rows(read, with_practice=with_history))
    yield csv_entry("scores.csv", evidence.score_rows(chosen))
    yield csv_entry("lines.csv", evidence.line_comment_rows(chosen))
    yield csv_entry("withdrawn.csv", evidence.withdrawn_rows(chosen))
    yield csv_entry("submissions.csv", work.submission_rows(chosen))
    for name, assignment in chosen.items():
        yield from work.work_entries(name, assignment)


def numbered_assignments(course: Course) -> dict[str, Assignment]:
    """Titles can repeat. The number tells them apart, and keeps folders in order."""
    assignments = course.assignments.defer("instructions")
    return {f"{number:02} {' '.join(one.title.split())}": one for number, one in enumerate(assignments, 1)}


def _student_rows(course: Course) -> Iterator[Row]:
    fields = "name", "login", "email", "student_id", "lms_login", "lms_id", "section", "group"
    yield "reviewer", *fields, "dropped"
    students = course.enrolments.filter(role=Role.STUDENT).order_by("pk")
    for *cells, dropped_at in students.values_list("pk", *fields, "dropped_at").iterator():
        yield *cells, "yes" if dropped_at else "no"


def _grade_rows(course: Course, assignments: evidence.Named) -> Iterator[Row]:
    yield "assignment", *COLUMNS
    published = {one.assignment: one for one in gradebook_columns(course)}
    for name, assignment in assignments.items():
        if publication := published.get(assignment):
            for row in grade_rows(rescale_grades(published_grades(publication).iterator(), publication)):
                yield name, *row
