from collections.abc import Iterable

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from fairmark.courses.models import Course, Enrolment

register = template.Library()


@register.filter
def names(people: Iterable[object], between: str = ", ") -> SafeString:
    """A list in which a name that is written from the right cannot disturb its neighbours."""
    return format_html_join(between, "<bdi>{}</bdi>", ([person] for person in people))


@register.filter
def told_apart(student: Enrolment, course: Course) -> SafeString:
    """Their name, with their login if a classmate has the same name, so that neither is given the other's grade."""
    if student.name in course.shared_names:
        return format_html('<bdi>{}</bdi> <bdi class="hint">{}</bdi>', student, student.login)
    return format_html("<bdi>{}</bdi>", student)
