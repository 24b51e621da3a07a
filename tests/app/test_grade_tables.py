"""Sorting and searching the class's grades, and the chart in words."""

import pytest
from django.urls import reverse
from lxml import html

from fairmark.courses.models import Enrolment
from tests.app.cohort import browser, words

NAMES = ["Zoë", "Émile", "de Vries", "Ada"]


@pytest.fixture
def cohort(make_cohort):
    """The crowd-grades are 2, 4, 6 and 8, in the order of the names."""
    cohort = make_cohort(4, review_percent=0)
    for student, name in zip(cohort.students, NAMES, strict=True):
        Enrolment.objects.filter(pk=student.pk).update(name=name)
    cohort.start_reviewing().review_all(lambda reviewer, author: 2 + 2 * author).close().run()
    return cohort


def listed(cohort, path, **query):
    page = html.fromstring(browser(cohort.instructor).get(path, query).text)
    return page.xpath("//tbody/tr/td//bdi[not(@class)]/text()")


@pytest.mark.slow
def test_the_class_sorts_by_what_is_shown_and_is_searched_whatever_the_accents(cohort):
    path = cohort.url("grades")
    cohort.press("ruling", cohort.students[0].pk, kind="override", grade=7)
    cohort.press("ruling", cohort.students[2].pk, kind="excused")
    assert listed(cohort, path) == listed(cohort, path, sort="-crowd") == NAMES[::-1]
    assert listed(cohort, path, sort="name") == ["Ada", "de Vries", "Émile", "Zoë"]
    assert listed(cohort, path, sort="-final") == ["Ada", "Zoë", "Émile", "de Vries"]
    assert listed(cohort, path, sort="final") == ["Émile", "Zoë", "Ada", "de Vries"]
    assert listed(cohort, path, q="EMILE", sort="work") == ["Émile"]


def test_the_preview_sorts_by_how_far_grades_move_and_a_search_leaves_its_count(cohort):
    cohort.publish()
    for index, grade in [(0, 3), (1, 9), (3, 1)]:
        cohort.press("ruling", cohort.students[index].pk, kind="override", grade=grade)
    assert listed(cohort, cohort.url("publish"), sort="moves") == ["Ada", "Zoë", "Émile"]
    found = words(browser(cohort.instructor).get(cohort.url("publish"), {"q": "zoe"}))
    assert "3 grades would change" in found and "1 whose grade is new or falls" in found
    assert "Zoë" in found and "Ada" not in found


def test_the_gradebook_sorts_by_each_assignment_and_by_the_total(cohort):
    first = cohort.publish().assignment_id.hex
    cohort.new_assignment(review_percent=0)
    cohort.start_reviewing().review_all(lambda reviewer, author: [9, 1, 5, 0][author]).close().run()
    cohort.press("final-scale", top=20)
    cohort.press("ruling", cohort.students[3].pk, kind="excused")
    second = cohort.publish().assignment_id.hex
    path = reverse("gradebook", args=[cohort.course.pk])
    assert listed(cohort, path) == ["Ada", "de Vries", "Émile", "Zoë"]
    assert listed(cohort, path, sort=first) == NAMES
    assert listed(cohort, path, sort=f"-{second}") == ["Zoë", "de Vries", "Émile", "Ada"]
    assert listed(cohort, path, sort="-total") == ["Ada", "Zoë", "de Vries", "Émile"]  # 80%, 67%, 53% and 20%


@pytest.mark.slow
@pytest.mark.parametrize("route", ["grades", "publish"])
def test_every_heading_sorts(cohort, route):
    client = browser(cohort.instructor)
    for _ in range(2):
        links = html.fromstring(client.get(cohort.url(route)).text).xpath("//th[@aria-sort]/a/@href")
        assert len(links) >= 3
        for link in links:
            page = html.fromstring(client.get(cohort.url(route) + link).text)
            [chosen] = page.xpath("//th[@aria-sort != 'none']/a/@href")
            assert chosen.replace("-", "") == link.replace("-", "")
        cohort.publish()
        cohort.press("anchor-add", crowd_grade=5, final_grade=8)


def test_a_typed_anchor_updates_the_rows_on_the_page_and_the_charts_figures_and_says_so(cohort):
    client = browser(cohort.instructor)
    assert "4.00–4.50 1 4.00–4.50" in words(client.get(cohort.url("grades")))
    zoe, emile, *_ = cohort.students
    sent = {"final_grade": 7, "shown": f"{zoe.pk} {emile.pk} "}
    moved = client.post(cohort.url("anchor-student", emile.pk), sent, headers={"HX-Request": "true"})
    assert "4.00–4.50 1 7.00–7.25" in words(moved)
    fragment = html.fromstring(moved.text)
    assert sorted(fragment.xpath("//span[starts-with(@id, 'final-')]/b/text()")) == ["3.50", "7.00"]
    assert fragment.xpath("//@data-announce") == ["Saved. The final grades follow the new curve."]


def test_a_refused_anchor_or_scale_comes_back_as_it_was_typed(cohort):
    cohort.press("anchor-add", crowd_grade=4, final_grade=7)
    refused = cohort.press("anchor-add", crowd_grade="5.5", final_grade="6,5")
    assert "7.00 at least" in words(refused)
    assert html.fromstring(refused.text).xpath("//input[@class='number']/@value") == ["5.5", "6,5"]
    assert 'value="5000"' in cohort.press("final-scale", top=5000).text
