"""The figures that staff pages take from the database agree with working out every student."""

from django.urls import reverse

from fairmark.courses.selectors import students_of
from fairmark.grading.extended import extended_students, graded_duties, lowered_graded_dues
from fairmark.reviews.duty import duties, with_reviews_left
from tests.app.cohort import browser, words


def test_those_behind_are_those_whose_duty_is_not_met_when_some_owe_less_or_declined_too_much(make_cohort):
    cohort = make_cohort(6, reviews_due=4).start_reviewing()
    barred, decliner, diligent, *others = cohort.students
    barred.barred.add(*others)
    cohort.review_all(reviewers=[barred, diligent])
    for _ in range(4):
        cohort.decline(decliner)
    assignment, ids = cohort.assignment, [student.pk for student in cohort.students]
    behind = set(with_reviews_left(assignment, students_of(cohort.course.pk)))
    assert behind == {decliner, *others}
    assert {one.pk for one in behind} == {pk for pk, duty in duties(assignment, ids).items() if not duty.is_met}
    extended = extended_students(assignment)
    assert lowered_graded_dues(assignment, extended, ids) == {barred.pk: 2}
    assert graded_duties(assignment, extended)[barred.pk].due == 2


def test_in_a_large_class_the_two_to_bar_are_searched_for_first(make_cohort, monkeypatch):
    monkeypatch.setattr("fairmark.teams.views.bars.MOST_CHOICES", 3)
    cohort = make_cohort(4)
    cohort.enrol("<b>Bold</b> Name")
    client, path = browser(cohort.instructor), reverse("bars", args=[cohort.course.pk])
    assert "Find the two students" in words(client.get(path)) and "Pupil" not in words(client.get(path))
    found = client.get(path, {"one": "surname001", "other": "bold"})
    assert "Surname001x" in found.text and "Surname002x" not in found.text
    assert "&lt;b&gt;Bold" in found.text and "<b>Bold" not in found.text
