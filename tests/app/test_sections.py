"""Who may review whom, and what a TA of one section sees."""

import pytest
from django.urls import reverse
from django.utils import timezone

from fairmark.courses.models import Enrolment
from fairmark.courses.schedule import Phase
from fairmark.jobs.models import Job
from fairmark.jobs.running import job_run
from fairmark.reviews import eligibility
from fairmark.reviews.duty import duties
from fairmark.reviews.standing import standing
from tests.app.cohort import api, browser
from tests.app.teaming import set_on
from tests.app.test_every_route import RULES, attempt, build_world, routes


def put_in(section, students):
    Enrolment.objects.filter(pk__in=[one.pk for one in students]).update(section=section)


def pairs(cohort):
    return set(cohort.assignment.reviews.values_list("reviewer", "version__sent_by"))


def dues(cohort):
    """As the class's grades have them, which must be what each student is told."""
    of_class = duties(cohort.assignment, [one.pk for one in cohort.students])
    assert list(of_class.values()) == [standing(cohort.seat(one), timezone.now()).duty for one in cohort.students]
    return [duty.due for duty in of_class.values()]


def test_review_within_a_section_and_a_small_one_owes_less(make_cohort):
    cohort = make_cohort(8, reviews_due=3, reviews_within_section=True)
    sections = cohort.students[:5], cohort.students[5:7], cohort.students[7:]
    for name, students in zip("ABC", sections, strict=True):
        put_in(name, students)
    cohort.start_reviewing()
    assert dues(cohort) == [3, 3, 3, 3, 3, 1, 1, 0]

    cohort.review_all()

    assert pairs(cohort) <= {(one.pk, other.pk) for students in sections for one in students for other in students}
    assert dues(cohort) == [3, 3, 3, 3, 3, 1, 1, 0]
    assert len(pairs(cohort)) == 17


def test_a_student_in_two_sections_reviews_in_both_and_both_tas_see_them(make_cohort):
    cohort = make_cohort(4, reviews_due=3, reviews_within_section=True)
    set_on(cohort.students, "section", ["01", "02", "01 and 02", "010"])
    Enrolment.objects.filter(pk=cohort.ta.pk).update(only_sections=["01"])
    assert dues(cohort.start_reviewing()) == [1, 1, 2, 0]
    assert [str(one) in cohort.page(cohort.ta, "students") for one in cohort.students] == [True, False, True, False]


@pytest.mark.parametrize("small", [0, 250], ids=["by searching the class", "by the index"])
def test_sections_are_shared_whole_and_a_name_may_hold_the_word_and(make_cohort, monkeypatch, small):
    monkeypatch.setattr(eligibility, "SMALL_SECTION", small)
    cohort = make_cohort(7, reviews_due=6, reviews_within_section=True)
    media = ["Media and Society 1", "Media and Society 2", "Media and Society 2 and Media and Society 10"]
    set_on(cohort.students, "section", [*media, "4, 3, and 5", "3", "", ""])
    assert dues(cohort.start_reviewing()) == [0, 1, 1, 1, 1, 1, 1]

    cohort.review_all()

    ids = [one.pk for one in cohort.students]
    met = {(ids.index(reviewer), ids.index(author)) for reviewer, author in pairs(cohort)}
    assert met == {way for pair in [(1, 2), (3, 4), (5, 6)] for way in (pair, pair[::-1])}


@pytest.mark.sqlite_only  # PostgreSQL's plan depends on its statistics
def test_a_small_sections_work_is_found_without_reading_the_class(make_cohort):
    cohort = make_cohort(1, reviews_within_section=True)
    student, assignment = cohort.students[0], cohort.assignment
    work = eligibility.candidates(
        student, assignment, timezone.now(), eligibility.small_section_keys(student, assignment)
    )
    plan = work.order_by("likely_reviews", "tiebreak")[:1].explain()
    assert "(course_id=? AND section_key=?)" in plan
    assert "SCAN" not in plan
    assert "(assignment_id=?)" not in plan


def test_bars_can_leave_too_little_in_a_section_that_is_large_enough(make_cohort):
    cohort = make_cohort(5, reviews_due=3, reviews_within_section=True)
    cohort.students[0].barred.add(*cohort.students[1:3])
    assert dues(cohort.start_reviewing()) == [2, 3, 3, 3, 3]


def test_barred_classmates_never_meet_and_owe_nothing_for_it(make_cohort):
    cohort = make_cohort(4, reviews_due=3)
    one, other = cohort.students[:2]
    one.barred.add(other)
    cohort.start_reviewing()
    assert dues(cohort) == [2, 2, 3, 3]
    cohort.review_all()
    assert len(pairs(cohort)) == 10
    assert not pairs(cohort) & {(one.pk, other.pk), (other.pk, one.pk)}


def test_a_ta_is_given_only_their_sections_work_to_check(make_cohort):
    cohort = make_cohort(4, check_percent=100).start_reviewing().review_all().close()
    put_in("A", cohort.students[:1])
    Enrolment.objects.filter(pk=cohort.ta.pk).update(only_sections=["A"])
    cohort.press("check-next", by=cohort.ta)
    job_run(Job.objects.get(kind="rank checks").pk)

    screen = cohort.press("check-next", by=cohort.ta)
    assert screen.context["check"].submission == cohort.submission_of(cohort.students[0])
    after = cohort.press("check", screen.context["check"].pk, by=cohort.ta, grade=5, next="")
    assert "nothing more in the queue" in after.text


@pytest.mark.slow
@pytest.mark.parametrize("phase", [Phase.REVIEWING, Phase.PUBLISHED])
def test_no_route_shows_a_ta_the_students_of_another_section(make_cohort, phase):
    cohort, world, _, _ = build_world(make_cohort, phase)
    put_in("Theirs", cohort.students)
    Enrolment.objects.filter(pk=cohort.ta.pk).update(only_sections=["Mine"])
    page, script, faults = browser(cohort.ta), api(cohort.ta), []
    for name, parts in routes():
        keys = {part: RULES[name].names.get(part, part) for part in parts} if name in RULES else None
        if keys is None or "ta" not in RULES[name].who or name == "sign-out" or not set(keys.values()) <= set(world):
            continue
        path = reverse(name, kwargs={part: world[key] for part, key in keys.items()})
        data = {key: world.get(value, value) for key, value in RULES[name].data.items()}
        for method in ("GET", "POST"):
            response, _ = attempt(script if name.startswith("api-") else page, method, path, data)
            shown = (str(response.headers) + response.getvalue().decode(errors="replace")).lower()
            if "surname0" in shown:
                faults.append(f"{method} {name} names a student")
            if {"submission_id", "review_id", "file_id", "check_id", "appeal_id"} & set(
                parts
            ) and response.status_code not in (403, 404, 405):
                faults.append(f"{method} {name} reaches their work")
    assert not faults, "\n".join(faults)
