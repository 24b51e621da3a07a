"""A student can redo each line of their grade from the figures on the page."""

import re
from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

import pytest
from django.utils import timezone
from lxml import html

from fairmark.appeals.models import Appeal
from fairmark.common.errors import Refused
from fairmark.grading.models import Grade, Result
from fairmark.teams.bars import bar_add
from tests.app.appeal_helpers import answer_appeal
from tests.app.cohort import api, browser
from tests.app.test_extensions import extend

NUMBER = re.compile(r"\d+(?:\.\d+)?")


def evaluate_formula(formula):
    """Evaluate exactly, as a calculator with enough digits would."""
    expression = formula.translate(str.maketrans({"×": "*", "÷": "/", "−": "-", "%": "/ 100"}))
    return eval(NUMBER.sub(r"Fraction('\g<0>')", " ".join(expression.split())), {"Fraction": Fraction})


def round_like(value, shown):
    return (Decimal(value.numerator) / value.denominator).quantize(Decimal(shown), ROUND_HALF_UP)


def read_lines(cohort, student):
    """Return the formula, or None, and the displayed result of each line."""
    page = html.fromstring(browser(student).get(cohort.url("assignment")).text)
    return [
        (next(iter(line.xpath(".//bdi[@dir='ltr']/text()")), None), line[-1].text)
        for line in page.xpath("//ul[@class='list sum']/li")
    ]


def publish_varied_class(make_cohort, add_curve):
    cohort = make_cohort(7, reviews_due=3, review_percent=30, late_until=timezone.now() + timedelta(days=2))
    cohort.start_reviewing(cohort.students[1:]).submit(cohort.students[0])
    cohort.review_all(
        lambda reviewer, author: 2 + author + Decimal(reviewer * 7 % 5) / 3 // Decimal("0.1") / 10, cohort.students[:-1]
    )
    cohort.review(cohort.students[-1], 6)
    cohort.close().run()
    add_curve(cohort)
    cohort.publish()
    return cohort


def add_student_anchors(cohort):
    cohort.press("final-scale", top=100)
    ascending = list(Result.objects.order_by("crowd_grade"))
    cohort.press("anchor-student", ascending[1].student_id, final_grade=61)
    cohort.press("anchor-student", ascending[5].student_id, final_grade=93)
    cohort.press("letters", written="A 90, B 72.5, F 0")


@pytest.mark.slow
@pytest.mark.parametrize(
    "add_curve",
    [lambda cohort: None, lambda cohort: cohort.press("final-scale", top=1000), add_student_anchors],
    ids=["no curve", "rescaled", "anchors"],
)
def test_each_line_follows_from_the_figures_shown(make_cohort, add_curve):
    cohort = publish_varied_class(make_cohort, add_curve)
    for student, final_grade in zip(cohort.students, cohort.column("final_grade", "published-csv"), strict=True):
        lines = read_lines(cohort, student)
        for formula, shown in lines:
            if formula:
                assert round_like(evaluate_formula(formula), shown) == Decimal(shown)
        (_, submission_part), (_, review_part), (_, total) = lines[:3]
        assert Decimal(submission_part) + Decimal(review_part) == Decimal(total)
        assert lines[-1][1] == final_grade
        calculation = api(student).get(cohort.url("api-results")).json()["calculation"]
        assert (calculation["total"], calculation["curved_grade"]) == (float(total), float(final_grade))


def test_curve_points_do_not_disclose_a_classmates_grade(make_cohort):
    cohort = publish_varied_class(make_cohort, add_student_anchors)
    anchors = list(cohort.assignment.anchors.all())
    assert len(anchors) == 2
    for student in cohort.students:
        results = api(student).get(cohort.url("api-results")).json()
        shown_points = [(point["total"], point["final_grade"]) for point in results["calculation"]["curve_points"]]
        for anchor in anchors:
            classmate_point = pytest.approx((float(anchor.crowd_grade), float(anchor.final_grade)), abs=0.005)
            assert anchor.student == student or classmate_point not in shown_points
            assert anchor.student == student or anchor.student.name not in cohort.page(student)


def test_typed_anchors_and_letter_thresholds_are_shown_as_typed(make_cohort):
    cohort = make_cohort(2, review_percent=0).start_reviewing().review_all(lambda *_: "8.77").close()
    cohort.run()
    cohort.press("final-scale", top=100)
    cohort.press("anchor-add", crowd_grade="7.25", final_grade=78)
    cohort.press("letters", written="A 90, B 72.5, F 0")
    cohort.publish()
    page = cohort.page(cohort.students[0])
    assert "a total of 7.25 gives 78.00 and a total of 10.00 gives 100.00" in page
    assert "78.00 + (8.77 − 7.25) × (100.00 − 78.00) ÷ (10.00 − 7.25) 90.16" in page
    assert "A from 90 B from 72.5 F from 0" in page
    thresholds = api(cohort.students[0]).get(cohort.url("api-results")).json()["letter_thresholds"]
    assert thresholds[1] == {"letter": "B", "min_grade": 72.5}


def build_class_with_no_reviews_due(make_cohort, cause):
    """The first student owes no review, and has a submission graded 6."""
    cohort = make_cohort(3, reviews_due=2)
    student, *classmates = cohort.students
    if cause == "extension":
        extend(cohort, student, reviews="2027-03-11T12:00")
    else:
        for classmate in classmates:
            bar_add(cohort.instructor, student, classmate)
    cohort.start_reviewing().review_all(lambda *_: 6, classmates).close().staff_grade(student, 6)
    cohort.run()
    return cohort


@pytest.mark.parametrize("cause", ["extension", "nothing to review"])
def test_student_with_no_reviews_due_is_graded_on_the_submission_alone(make_cohort, cause):
    cohort = build_class_with_no_reviews_due(make_cohort, cause)
    student = cohort.students[0]
    cohort.publish()
    assert cohort.column("review_grade", "published-csv") == ["", "10.00", "10.00"]
    assert cohort.column("final_grade", "published-csv") == ["6.00", "7.00", "7.00"]
    page = cohort.page(student)
    assert "which counts for 100%" in page
    assert "graded on your submission alone" in page
    assert api(student).get(cohort.url("api-results")).json()["review_grade"] is None

    cohort.press("appeal", by=student, reason="See page two")
    answer_appeal(cohort, Appeal.objects.get().pk, answer="Agreed", new_grade=8)
    assert cohort.column("final_grade", "published-csv")[0] == "8.00"
    cohort.run()
    assert cohort.column("final_grade")[0] == "8.00"
    assert api(cohort.instructor).get(cohort.url("api-publish-preview")).json()["changed"] == 0


def test_review_credit_from_version_0_1_0_is_kept_only_if_published(make_cohort):
    cohort = build_class_with_no_reviews_due(make_cohort, "extension")
    student = cohort.students[0]
    released_values = {"review_grade": 10, "review_part": Decimal("2.5"), "crowd_grade": 7}
    Result.objects.filter(student=student).update(**released_values)
    with pytest.raises(Refused, match="out of date"):
        cohort.publish()

    cohort.run()
    cohort.publish()
    Result.objects.filter(student=student).update(**released_values)
    Grade.objects.filter(student=student).update(crowd_grade=7, curved_grade=7, final_grade=7)
    cohort.run()
    assert cohort.grades()[0] == cohort.grades("published-csv")[0]
    assert cohort.column("final_grade")[0] == "7.00"
