"""The parts of a rubric for any page. Each decides for itself who may see it."""

from typing import Any

from django import template
from django.template import RequestContext
from django.utils.translation import gettext as _

from fairmark.courses.policy import Seat
from fairmark.courses.rubrics import brief, shown_criteria, with_shares
from fairmark.reviews.marks import with_marks
from fairmark.submissions.selectors import work_is_final

register = template.Library()
register.filter(brief)
register.filter(with_marks)


@register.inclusion_tag("rubrics/_criteria.html")
def rubric_criteria(seat: Seat, *, is_open: bool = False) -> dict[str, Any]:
    return {"criteria": with_shares(shown_criteria(seat.assignment.rubric)), "is_open": is_open}


@register.inclusion_tag("rubrics/_text.html", takes_context=True)
def model_answer(context: RequestContext, seat: Seat) -> dict[str, Any]:
    text = seat.assignment.rubric.model_answer
    may_see = text and (seat.member.is_staff or work_is_final(seat, context["request"].received_at))
    return {"title": _("Model answer"), "text": text if may_see else ""}


@register.inclusion_tag("rubrics/_text.html")
def grading_notes(seat: Seat) -> dict[str, Any]:
    text = seat.assignment.rubric.staff_notes if seat.member.is_staff else ""
    return {"title": _("Grading notes, for staff only"), "text": text, "is_open": True}
