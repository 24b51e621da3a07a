from collections.abc import Iterator
from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from fairmark.accounts.http import Request
from fairmark.common.http import Row, csv_download, page_of, search_words, xlsx_download
from fairmark.common.sorting import sorted_query
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import STAFF, member_or_404
from fairmark.courses.selectors import named, students_in_sight
from fairmark.grading.gradebook import gradebook_columns, gradebook_lines, gradebook_rows, gradebook_sorts


def gradebook(request: Request, course_id: UUID) -> HttpResponse:
    member = member_or_404(request.user, course_id, STAFF)
    columns = gradebook_columns(member.course)
    found = students_in_sight(member).filter(named(search_words(request)))
    students, sort = sorted_query(request, found, gradebook_sorts(columns))
    page = page_of(request, students)
    lines = list(gradebook_lines(columns, page))
    context = {
        "member": member,
        "course": member.course,
        "columns": columns,
        "page": page,
        "lines": lines,
        "sort": sort,
    }
    return render(request, "grading/gradebook.html", context)


def gradebook_csv(request: Request, course_id: UUID) -> HttpResponseBase:
    member = member_or_404(request.user, course_id, STAFF)
    return csv_download(f"{member.course.title} gradebook", _rows(member))


def gradebook_xlsx(request: Request, course_id: UUID) -> HttpResponse:
    member = member_or_404(request.user, course_id, STAFF)
    return xlsx_download(f"{member.course.title} gradebook", {_("Gradebook"): _rows(member)})


def _rows(member: Enrolment) -> Iterator[Row]:
    columns = gradebook_columns(member.course)
    return gradebook_rows(columns, gradebook_lines(columns, students_in_sight(member).iterator()))
