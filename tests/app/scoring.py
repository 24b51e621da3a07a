"""Filling in forms as a browser would, and short ways to set and score a rubric."""

from django.urls import reverse
from lxml import html

from tests.app.cohort import browser

LEVELS = "4 Excellent: every step is justified\n2 Fair\n0 Missing"


def fields_of(page, containing):
    """What the form that has this field would send, untouched."""
    form = next(form for form in html.fromstring(page.text).forms if containing in form.inputs)
    empty = dict.fromkeys(form.xpath(".//input[@type='text']/@name"), "")
    return empty | {name: value.removeprefix("\n") for name, value in form.form_values()}


def rows(*criteria):
    """Each criterion is a dictionary of the editor's fields."""
    return {f"c{index}-{name}": value for index, one in enumerate(criteria) for name, value in one.items()}


def editor(cohort):
    return fields_of(browser(cohort.instructor).get(cohort.url("rubric")), "stamp")


def save_rubric(cohort, *criteria, **settings):
    """Change what is named, and leave the rest as the editor shows it."""
    page = cohort.press("rubric", **editor(cohort) | rows(*criteria) | settings)
    cohort.assignment.refresh_from_db()
    return page


def two_criteria(cohort, **settings):
    save_rubric(cohort, {"title": "Logic", "top": 5}, {"title": "Clarity", "top": 5}, **settings)
    return cohort


def answers(cohort, points, comments=()):
    ids = list(cohort.assignment.rubric.criteria.values_list("pk", flat=True))
    said = {f"comment_{pk}": text for pk, text in zip(ids, comments, strict=False)}
    return {f"points_{pk}": str(given) for pk, given in zip(ids, points, strict=False)} | said


def review_url(review):
    return reverse("review", args=[review.pk])


def score(cohort, review, points, comments=(), comment="Sound overall.", **more):
    sent = {"comment": comment, **answers(cohort, points, comments), **more}
    page = browser(review.reviewer).post(review_url(review), sent, follow=True)
    review.refresh_from_db()
    return page
