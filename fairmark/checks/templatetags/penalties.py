"""Gives the pages of `reviews`, which may not import `grading`, access to the penalty rule."""

from collections.abc import Iterable

from django import template

from fairmark.checks.penalties import annotate_detected_penalties
from fairmark.courses.models import Assignment
from fairmark.reviews.models import StaffGrade

register = template.Library()


@register.simple_tag
def detect_penalties(assignment: Assignment, staff_grades: Iterable[StaffGrade | None]) -> str:
    annotate_detected_penalties(assignment, staff_grades)
    return ""
