"""How the pages of other apps show work and comments. None of these waits for a file to be rendered."""

from collections.abc import Iterable
from typing import Any

from django import template
from django.db.models import prefetch_related_objects

from fairmark.courses.policy import Seat
from fairmark.grading.models import Grade
from fairmark.practice.models import Sample
from fairmark.reviews.models import Review
from fairmark.submissions.models import Version
from fairmark.viewer import works
from fairmark.viewer.selectors import comments_for_author
from fairmark.viewer.sheets import sheet_at_hand

register = template.Library()
type Context = dict[str, Any]


@register.inclusion_tag("viewer/_work.html", takes_context=True)
def work_for_reviewer(context: Context, seat: Seat, review: Review) -> Context:
    return _shown(works.work_of_review(seat, review, context["request"].received_at))


@register.inclusion_tag("viewer/_work.html")
def work_for_staff(seat: Seat, version: Version, with_comments: object) -> Context:
    return _shown(works.work_for_staff(seat, version, with_comments=bool(with_comments)))


@register.inclusion_tag("viewer/_work.html")
def work_of_sample(seat: Seat, sample: Sample) -> Context:
    return _shown(works.work_of_sample(seat, sample))


@register.inclusion_tag("viewer/_for_staff.html")
def line_comments_for_staff(review: Review, reviews: Iterable[Review]) -> Context:
    prefetch_related_objects(list(reviews), "line_comments")  # for the first of them; the others find it done
    return {"review": review, "comments": review.line_comments.all()}


@register.inclusion_tag("viewer/_for_author.html")
def line_comments_for_author(seat: Seat, grade: Grade) -> Context:
    return {"seat": seat, "comments": comments_for_author(grade)}


def _shown(work: works.Work) -> Context:
    return {"work": work, "sheets": [sheet_at_hand(work, part) for part in work.parts]}
