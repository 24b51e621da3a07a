"""Copying a course and archiving one."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
from django.urls import reverse
from django.utils import timezone

from fairmark.common.times import deadline, moment
from fairmark.courses.models import Assignment, Course, Enrolment
from fairmark.courses.schedule import Phase
from fairmark.grading.curving import final_top
from fairmark.grading.runs import runs_request_for_closed
from fairmark.terms import copying
from fairmark.terms.shifting import shifted_dates
from tests.app.cohort import api, browser, upload, words
from tests.app.test_every_route import RULES, attempt, build_world, routes

NEW_YORK = "America/New_York"
NOT_CARRIED_OVER = ("id", "course", "rubric", "published_at", "has_extensions")


def copy(cohort, **data):
    data = {"title": "Proofs again", "starts_on": "2027-09-06", "previewed": "2027-09-06"} | data
    return browser(cohort.instructor).post(reverse("course-copy", args=[cohort.course.pk]), data, follow=True)


def test_the_copy_knows_every_field_of_an_assignment(make_cohort):
    dates = shifted_dates(make_cohort(0).assignment, 0, "UTC")
    known = [*copying.SETTINGS, *dates, *NOT_CARRIED_OVER]
    assert sorted(known) == sorted(field.name for field in Assignment._meta.concrete_fields)


def test_a_copy_has_the_set_up_and_nothing_of_the_students(make_cohort):
    cohort = make_cohort(3, reviews_due=2, review_percent=40, appeal_days=3, top=Decimal(20))
    old = cohort.assignment
    cohort.start_reviewing().review_all().close().run()
    cohort.press("final-scale", top=100)
    cohort.press("letters", written="A 90, F 0")
    cohort.press("anchor-add", crowd_grade=9, final_grade=70)
    cohort.publish()
    sample = old.samples.create(file=upload("s", b"Sample work"), file_name="sample", grade=5, reasons="Why")
    old.rubric.criteria.update(title="Rigour")

    copy(cohort)
    course = Course.objects.get(title="Proofs again")
    new = course.assignments.get()
    assert [getattr(new, name) for name in copying.SETTINGS] == [getattr(old, name) for name in copying.SETTINGS]
    assert (new.rubric.course, new.rubric.criteria.get().title) == (course, "Rigour")
    assert (final_top(new), [one.label for one in new.letters.all()]) == (100, ["A", "F"])
    assert [one.user for one in course.enrolments.all()] == [cohort.instructor.user]
    assert new.published_at is None
    assert not any(rows.exists() for rows in (new.teams, new.submissions, new.reviews, new.runs, new.anchors))
    cohort.press("sample-remove", sample.pk)
    sample.file.delete(save=False)
    with new.samples.get().file.open() as file:
        assert file.read() == b"Sample work"


def test_dates_are_previewed_and_a_double_click_makes_one_course(make_cohort):
    cohort = make_cohort(1)
    assert "OpensMon 6 Sep 2027, 09:00 UTC" in words(copy(cohort, previewed=""))
    changed_since = words(copy(cohort, starts_on="2027-09-07"))
    assert "To keep them, start on a Monday" in changed_since
    assert "Check the year" in words(copy(cohort, starts_on="0027-09-07"))
    assert Course.objects.count() == 1
    Enrolment.objects.filter(pk=cohort.ta.pk).update(only_sections=["B"])
    copy(cohort, with_staff="on")
    copy(cohort, with_staff="on")
    ta = Course.objects.get(title="Proofs again").enrolments.get(role="ta")
    assert (ta.user, ta.only_sections) == (cohort.ta.user, ["B"])


def test_only_someone_who_may_create_courses_can_copy(make_cohort):
    cohort = make_cohort(0)
    type(cohort.instructor.user).objects.update(can_create_courses=False)
    assert "cannot create courses" in words(copy(cohort))
    assert Course.objects.count() == 1


def test_r17_times_of_day_survive_daylight_saving(make_cohort):
    midnight = datetime(2027, 3, 7, 5, tzinfo=UTC)  # ends Saturday 6 March in New York, a week before the clocks move
    cohort = make_cohort(
        0,
        time_zone=NEW_YORK,
        grace_minutes=180,
        submissions_close_at=midnight + timedelta(hours=3),
        late_until=midnight + timedelta(days=1),
        reviews_close_at=midnight + timedelta(days=4),
    )
    [(_, new)] = copying.planned_assignments(cohort.course, date(2027, 3, 8))
    assert moment(new.opens_at, NEW_YORK) == "Mon 8 Mar 2027, 04:00 EST"
    ends = new.schedule.submissions_due_at, new.late_until, new.reviews_close_at
    assert [deadline(end, NEW_YORK) for end in ends] == [
        *("Sat 13 Mar 2027, 23:59 EST", "Sun 14 Mar 2027, 23:59 EDT", "Wed 17 Mar 2027, 23:59 EDT")
    ]


def test_a_time_that_the_clocks_skip_keeps_the_dates_in_order():
    half_past_two = datetime(2027, 3, 7, 7, 30, tzinfo=UTC)
    dates = [half_past_two + timedelta(minutes=minutes) for minutes in (0, 35, 40)]
    names = "opens_at", "submissions_close_at", "reviews_close_at"
    shifted = shifted_dates(Assignment(**dict(zip(names, dates, strict=True))), 7, NEW_YORK)
    assert moment(shifted["opens_at"], NEW_YORK) == "Sun 14 Mar 2027, 03:30 EDT"
    assert shifted["opens_at"] < shifted["submissions_close_at"] < shifted["reviews_close_at"]


def test_a_skipped_time_does_not_leave_the_late_window_open_after_the_reviews():
    half_past_two = datetime(2027, 3, 7, 7, 30, tzinfo=UTC)
    dates = [half_past_two + timedelta(minutes=minutes) for minutes in (-600, -300, 0, 40)]
    names = "opens_at", "submissions_close_at", "late_until", "reviews_close_at"
    shifted = shifted_dates(Assignment(**dict(zip(names, dates, strict=True))), 7, NEW_YORK)
    assert shifted["late_until"] == shifted["reviews_close_at"] == datetime(2027, 3, 14, 7, 30, tzinfo=UTC)


def test_an_archived_course_offers_no_review_form_to_type_into_in_vain(make_cohort):
    cohort = make_cohort(2).start_reviewing()
    review = cohort.claim(cohort.students[0])
    browser(cohort.instructor).post(reverse("course-archive", args=[cohort.course.pk]))
    page = browser(review.reviewer).get(reverse("review", args=[review.pk]))
    assert "This course is archived" in words(page)
    assert 'name="comment"' not in page.text
    assert "Decline" not in words(page)
    assert "Comment on line" not in page.text


def test_an_archived_course_says_so_rests_and_comes_back(make_cohort):
    cohort = make_cohort(2).start_reviewing()
    student, instructor = cohort.students[0], browser(cohort.instructor)
    instructor.post(reverse("course-archive", args=[cohort.course.pk]))
    refused = api(student).post(f"/api/v1/assignments/{cohort.assignment.pk}/next-review/")
    assert (refused.status_code, "archived" in refused.json()["detail"]) == (409, True)
    assert "Review for" not in words(browser(student).get("/"))
    cohort.close()
    runs_request_for_closed(now=timezone.now())
    assert not cohort.assignment.runs.exists()
    instructor.post(reverse("course-unarchive", args=[cohort.course.pk]))
    cohort.press("run-start")
    assert cohort.assignment.runs.exists()


@pytest.mark.slow
@pytest.mark.parametrize("phase", [Phase.REVIEWING, Phase.PUBLISHED])
def test_no_route_changes_an_archived_course_and_all_can_be_read(make_cohort, phase):
    cohort, world, people, scripts = build_world(make_cohort, phase)
    browsers = {role: browser(person) for role, person in people.items()}
    requests = []
    for name, parts in routes():
        rule = RULES.get(name)
        keys = {part: rule.names.get(part, part) for part in parts} if rule else {}
        if keys and all(key in world for key in keys.values()):
            path = reverse(name, kwargs={part: world[key] for part, key in keys.items()})
            data = {key: world.get(value, value) for key, value in rule.data.items()}
            for role in sorted(rule.who & set(people))[-2:]:
                requests.append((name, (scripts if name.startswith("api-") else browsers)[role], path, data))

    def statuses():
        return [(name, attempt(client, "GET", path, {})[0].status_code) for name, client, path, _ in requests]

    before = statuses()
    Course.objects.filter(pk=cohort.course.pk).update(archived_at=timezone.now())
    assert statuses() == before
    wrote = {name for name, client, path, data in requests if attempt(client, "POST", path, data)[1]}
    assert wrote - {"token-revoke", "mail-opt-out"} == {
        "course-copy",
        "course-archive",
        "course-unarchive",
        "lti-unlink",
        "student-erase",
    }
