import re
from decimal import Decimal
from itertools import permutations

import pytest
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from fairmark.courses.models import Criterion
from fairmark.courses.rubrics import rubric_grade
from fairmark.reviews.models import Review
from fairmark.reviews.ranking import places_as_given, places_from_grades
from tests.app.cohort import browser, words


@pytest.fixture
def cohort(make_cohort):
    """The first student has given 8 and 6, and has a third review open."""
    cohort = make_cohort(5).start_reviewing()
    cohort.review(cohort.students[0], 8)
    cohort.review(cohort.students[0], 6)
    cohort.claim(cohort.students[0])
    return cohort


def send(cohort, number, grades, places, comment="My careful feedback"):
    data = {f"grade_{n}": grade for n, grade in enumerate(grades, 1)}
    data |= {f"place_{n}": place for n, place in enumerate(places, 1)}
    url = reverse("review", args=[Review.objects.get(number=number).pk])
    return browser(cohort.students[0]).post(url, {"comment": comment, **data}, follow=True)


def stored():
    return list(Review.objects.order_by("number").values_list("grade", "rank"))


def test_new_submission_has_neither_a_grade_nor_a_place(cohort):
    form = browser(cohort.students[0]).get(reverse("review", args=[Review.objects.get(number=3).pk])).context["form"]
    assert [(row.grade.value(), row.place.value()) for row in form.rows()] == [(None, None), ("8", 1), ("6", 2)]


@pytest.mark.parametrize(
    ("grades", "places", "cause"),
    [
        ([8, 6, 7], [1, 2, ""], "Give Submission 3 a place"),
        ([8, 6, 7], [1, 2, 3], "Submission 3 a higher grade (7) than Submission 2 (6)"),
        ([8, 6, 7], [1, 2, 2], "did not rank it higher"),
        ([8, 6, ""], [1, 2, 3], "required"),
        ([8, 6, "-1"], [1, 2, 3], "from 0 to 10"),
        (["10.5", 6, 1], [1, 2, 3], "from 0 to 10"),
        ([8, 6, "1e999999"], [2, 3, 1], "from 0 to 10"),
        ([8, 6, "seven"], [1, 2, 3], "Enter a number"),
    ],
)
def test_refused_review_keeps_its_text_and_changes_nothing(cohort, grades, places, cause):
    page = send(cohort, 3, grades, places)
    assert cause in words(page)
    assert "My careful feedback</textarea>" in page.text
    assert stored() == [(8, 1), (6, 2), (None, None)]


@pytest.mark.parametrize(
    ("grades", "places", "expected"),
    [
        ([8, 6, "7,5"], [1, 3, 2], [(8, 1), (6, 3), (7.5, 2)]),
        ([8, 6, 8], [1, 2, 1], [(8, 1), (6, 3), (8, 1)]),
        ([8, 6, 8], [2, 3, 1], [(8, 2), (6, 3), (8, 1)]),
        ([5, 9, 0], [2, 1, 3], [(5, 2), (9, 1), (0, 3)]),
    ],
)
def test_ties_are_allowed_and_earlier_reviews_can_be_revised(cohort, grades, places, expected):
    send(cohort, 3, grades, places)
    assert stored() == expected
    assert all(review.scores.get().points == review.grade for review in Review.objects.all())


def test_older_tab_revises_its_review_and_leaves_newer_ones_alone(cohort):
    cohort.review(cohort.students[0], 7, "The third")
    send(cohort, 2, [8, 9], [2, 1], comment="Second thoughts")
    assert stored() == [(8, 2), (9, 1), (7, 3)]
    assert [review.comment for review in Review.objects.order_by("number")][1:] == ["Second thoughts", "The third"]


def test_form_left_open_does_not_undo_a_grade_revised_in_another_tab(cohort):
    client, url = browser(cohort.students[0]), reverse("review", args=[Review.objects.get(number=3).pk])
    shown = dict(re.findall(r'name="(shown_\d|grade_[12])" value="(\d+)"', client.get(url).text))
    cohort.hand_in(Review.objects.get(number=2), 7)
    client.post(url, {**shown, "comment": "Weak", "grade_3": 1, "place_1": 1, "place_2": 2, "place_3": 3})
    assert stored() == [(8, 1), (7, 2), (1, 3)]


def test_after_the_deadline_nothing_changes_and_the_text_stays_on_screen(cohort):
    page = send(cohort.close(), 3, [8, 6, 1], [1, 2, 3])
    assert "has passed" in words(page)
    assert "My careful feedback</textarea>" in page.text
    assert stored() == [(8, 1), (6, 2), (None, None)]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=7), st.randoms(use_true_random=False))
def test_ranking_from_grades_agrees_with_them_and_keeps_earlier_order(values, rng):
    grades = {number: Decimal(value) for number, value in enumerate(values, 1)}
    *old, new = grades
    earlier = places_as_given({n: grades[n] for n in old}, {n: -values[n - 1] + rng.choice([0, 0.5]) for n in old})

    places = places_from_grades(grades, earlier)

    assert places_as_given(grades, places) == places
    assert all((earlier[a] < earlier[b]) == (places[a] < places[b]) for a, b in permutations(old, 2))
    equals = [places[number] for number in old if grades[number] == grades[new]]
    assert not equals or places[new] in equals


def test_rubric_of_several_criteria_gives_a_weighted_grade():
    criteria = [Criterion(top=Decimal(4), weight=Decimal(3)), Criterion(top=Decimal(20), weight=Decimal(1))]
    assert rubric_grade(criteria, [Decimal(3), Decimal(5)], Decimal(10)) == Decimal("6.25")
