from django import template

from fairmark.courses.models import Course
from fairmark.lti.models import Link
from fairmark.lti.status import tally_in_words, tally_of

register = template.Library()
register.filter("lms_tally", tally_of)
register.filter("in_words", tally_in_words)


@register.filter
def is_linked(course: Course) -> bool:
    return Link.objects.filter(course=course).exists()
