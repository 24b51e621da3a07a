from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairmark.grading.curve import Curve, Point
from tests.app.cohort import browser, words


@pytest.fixture
def cohort(make_cohort):
    """The crowd-grades are 2, 4, 6, 8 and 9."""
    cohort = make_cohort(5, review_percent=0).start_reviewing()
    cohort.review_all(lambda reviewer, author: [2, 4, 6, 8, 9][author]).close().run()
    return cohort


def anchor(cohort, index, final):
    url = cohort.url("anchor-student", cohort.students[index].pk)
    shown = " ".join(str(student.pk) for student in cohort.students)
    return browser(cohort.instructor).post(url, {"final_grade": final, "shown": shown}, headers={"HX-Request": "true"})


def finals(cohort):
    return [float(grade) for grade in cohort.column("final_grade")]


def test_others_are_interpolated_and_the_ends_join_the_scales(cohort):
    assert finals(cohort) == [2, 4, 6, 8, 9]
    anchor(cohort, 1, 6)
    moved = anchor(cohort, 3, "9,0")
    assert finals(cohort) == [3, 6, 7.5, 9, 9.5]
    assert f'id="final-{cohort.students[2].pk}" hx-swap-oob="innerHTML"><b>7.50' in moved.text

    anchor(cohort, 1, "")
    assert finals(cohort) == [2.25, 4.5, 6.75, 9, 9.5]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("index", "final", "cause"),
    [(3, 4.9, "5.00 at least"), (0, 5.1, "5.00 at most"), (1, 9.5, "9.00 at most"), (3, 11, "from 0 to 10")],
)
def test_anchor_that_would_reverse_the_order_is_refused(cohort, index, final, cause):
    anchor(cohort, 1, 5)
    anchor(cohort, 4, 9)
    before = finals(cohort)
    assert cause in words(anchor(cohort, index, final))
    assert finals(cohort) == before


def test_ends_can_be_moved(cohort):
    cohort.press("anchor-add", crowd_grade=0, final_grade=5)
    cohort.press("anchor-add", crowd_grade=10, final_grade=9)
    assert finals(cohort) == [5.8, 6.6, 7.4, 8.2, 8.6]


def test_override_moves_one_student_and_a_new_scale_keeps_proportions(cohort):
    anchor(cohort, 2, 8)
    cohort.press("ruling", cohort.students[0].pk, kind="override", grade=9)
    cohort.press("final-scale", top="5")
    assert finals(cohort) == [4.5, 2.67, 4, 4.5, 4.75]

    assert "from 0 to 5" in words(cohort.press("ruling", cohort.students[0].pk, kind="override", grade=6))
    assert "choose “Give a final grade”" in words(cohort.press("ruling", cohort.students[1].pk, grade=3))
    cohort.press("ruling", cohort.students[0].pk, kind="", grade="4.5")
    assert finals(cohort)[0] == 1.33


def test_anchor_stays_put_when_a_new_run_moves_its_student(cohort):
    anchor(cohort, 1, 7)
    cohort.staff_grade(cohort.students[1], 7)
    cohort.run()
    assert finals(cohort) == [3.5, 8.5, 8, 9, 9.5]
    for route in ("grades", "publish"):
        assert f"that you typed for them: {cohort.students[1].name}" in cohort.page(cohort.instructor, route)


def test_letters_follow_the_grade_as_shown_and_are_frozen_with_it(cohort):
    cohort.press("letters", written="A 80%\nB+: 6,01; C ≥ 4, F 0")
    cohort.press("ruling", cohort.students[0].pk, kind="override", grade="3.995")
    assert cohort.column("letter") == ["C", "C", "C", "A", "A"]
    cohort.press("final-scale", top=100)
    cohort.publish()
    assert "Your grade A · 80.00 out of 100" in cohort.page(cohort.students[3])
    assert "The same, out of 100" in cohort.page(cohort.students[3])

    cohort.press("letters", written="Pass 50, Fail 0")
    assert cohort.column("letter", "published-csv") == ["F", "C", "C", "A", "A"]
    assert "5 grades would change" in cohort.page(cohort.instructor, "publish")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("A 9, B 7", "must start at 0"),
        ("A 90, F 0", "Add % if you mean percent"),
        ("A 9, B 9, F 0", "only once"),
        ("A 9 B 7 F 0", "is not one letter"),
        ("A, F 0", "is not one letter"),
    ],
)
def test_unclear_letters_are_refused(cohort, written, cause):
    page = cohort.press("letters", written=written)
    assert cause in words(page)
    assert f"{written}</textarea>" in page.text


def test_edit_after_the_sign_in_has_lapsed_reloads_the_page(cohort, client):
    url = cohort.url("anchor-student", cohort.students[0].pk)
    assert client.post(url, {"final_grade": 5}, headers={"HX-Request": "true"})["HX-Refresh"] == "true"


grades = st.decimals(0, 10, places=3)


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(st.lists(grades, unique=True, max_size=5), st.lists(grades, min_size=5), grades, grades)
def test_curve_passes_through_its_anchors_never_falls_and_stays_on_the_scale(crowds, values, one, other):
    anchors = [Point(*pair) for pair in zip(sorted(crowds), sorted(values), strict=False)]
    curve = Curve.through(anchors, crowd_top=Decimal(10), top=Decimal(10))
    assert all(curve.at(crowd) == final for crowd, final in anchors)
    assert 0 <= curve.at(min(one, other)) <= curve.at(max(one, other)) <= 10
