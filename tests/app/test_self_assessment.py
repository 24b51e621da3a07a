from decimal import Decimal

import pytest

from fairmark.courses.models import Criterion, Rubric
from fairmark.courses.rubrics import rubric_save_as_new
from fairmark.grading.inputs import fingerprint
from fairmark.selfassessment.models import SelfAssessment
from tests.app.cohort import browser, words
from tests.app.teaming import move, pair_up, set_on


@pytest.fixture
def cohort(make_cohort):
    cohort = pair_up(make_cohort(6, team_size=3, has_self_assessment=True, method="calibrated"))
    return cohort.start_reviewing(cohort.students[::2])


def assess(cohort, index, **data):
    return words(cohort.press("self-assessment", by=cohort.students[index], **data))


def staff_page(cohort, member):
    return cohort.page(member, "submission", cohort.submission_of(cohort.students[0]).pk)


def test_a_self_assessment_moves_no_grade(cohort):
    cohort.review_all(lambda reviewer, author: 3 + author + reviewer % 2).run()
    before, inputs = cohort.grades(), fingerprint(cohort.assignment)
    for index in range(6):
        assess(cohort, index, grade=10 * (index % 2), comment="Flawless")
    assert SelfAssessment.objects.count() == 6
    cohort.run()
    assert (cohort.grades(), fingerprint(cohort.assignment)) == (before, inputs)


def test_it_is_shown_beside_the_result_to_its_writer_and_to_staff_alone(cohort):
    assess(cohort, 0, grade="8,5", comment="I rushed the lemma")
    cohort.review_all().close()
    cohort.staff_grade(cohort.students[0], 6)
    cohort.run()
    cohort.publish()
    assert "You gave your work 8.50 out of 10. It got 6.00. I rushed the lemma" in cohort.page(cohort.students[0])
    assert "rushed" not in cohort.page(cohort.students[1])
    assert f"{cohort.students[0]}8.50 I rushed the lemma" in staff_page(cohort, cohort.ta)
    set_on(cohort.students[:2], "section", "AB")
    set_on([cohort.ta], "only_sections", [["B"]])
    assert "rushed" not in staff_page(cohort, cohort.ta)


def test_it_can_change_until_reviews_close_and_an_older_tab_asks_first(cohort):
    stamp = browser(cohort.students[0]).get(cohort.url("self-assessment")).context["form"].stamp
    assess(cohort, 0, grade=4, stamp=stamp)
    assert "changed after you opened the page" in assess(cohort, 0, grade=5, stamp=stamp)
    assert "from 0 to 10" in assess(cohort, 0, grade=11)
    assess(cohort, 0, grade=6)
    cohort.close()
    late = assess(cohort, 0, grade=7, comment="Second thoughts")
    assert "was not saved" in late and "Second thoughts" in late
    assert SelfAssessment.objects.get().grade == 6


def test_it_needs_the_setting_and_work(make_cohort):
    assert "not open" in assess(make_cohort(1).start_reviewing(), 0, grade=5)
    assert "Hand in your work first" in assess(make_cohort(1, has_self_assessment=True), 0, grade=5)
    assert not SelfAssessment.objects.exists()


def test_it_follows_mended_weights_and_keeps_its_meaning_when_the_rubric_is_replaced(cohort):
    def use(*criteria):
        cohort.assignment.rubric = rubric_save_as_new(Rubric(course=cohort.course, is_one_grade=False), criteria)
        cohort.assignment.save()
        return cohort.assignment.rubric.criteria.all()

    logic, style = use(Criterion(title="Logic", top=Decimal(4)), Criterion(title="Style", top=Decimal(2)))
    assess(cohort, 0, **{f"points_{logic.pk}": 4, f"points_{style.pk}": 1, f"comment_{style.pk}": "Terse"})
    assert SelfAssessment.objects.get().grade == Decimal("7.5")
    Criterion.objects.filter(pk=logic.pk).update(weight=3)
    assert SelfAssessment.objects.get().grade == Decimal("8.75")
    use(Criterion(title="Rigour", top=Decimal(100)))
    assert "Style 1 of 2 Terse Made before the rubric changed" in staff_page(cohort, cohort.ta)


def test_it_does_not_follow_a_student_to_another_teams_work(cohort):
    assess(cohort, 1, grade=2, comment="Weak")
    move(cohort, cohort.students[1:2], cohort.students[2])
    assert "Weak" not in cohort.page(cohort.students[1]) + staff_page(cohort, cohort.ta)
