from datetime import timedelta

from django.test import Client
from django.urls import reverse
from icalendar import Calendar

from fairmark.accounts.models import User
from fairmark.courses.models import Course, Enrolment
from fairmark.grading.models import Ruling
from fairmark.grading.rulings import ruling_set
from fairmark.mail.models import Preferences
from fairmark.workflows.extensions import extension_grant
from tests.app.cohort import OPENS, browser

DAY, MINUTE = timedelta(days=1), timedelta(minutes=1)


def press(student, **data):
    page = browser(student).post(reverse("calendar-link"), data, follow=True)
    code = Preferences.objects.get(user=student.user).calendar_code
    assert code is None or reverse("calendar", args=[code]) in page.text
    return code


def fetch(code):
    return Client().get(reverse("calendar", args=[code]))


def entries(code):
    return {str(event["summary"]): event for event in Calendar.from_ical(fetch(code).content).events}


def test_feed_has_ones_own_deadlines_and_an_extension_moves_them(make_cohort):
    cohort, other = make_cohort(2, grace_minutes=10), make_cohort(0, title="Sets; a, b\r\nEND:VEVENT")
    make_cohort(1, title="Not mine")
    student, classmate = cohort.students
    Enrolment.objects.create(course=other.course, user=student.user, role="student", login=student.login)
    code, work = press(student), "Work due: Induction (Proofs)"
    before = entries(code)
    assert len(before) == 4
    assert "Reviews due: Sets; a, b END:VEVENT (Proofs)" in before
    assert before[work].start == OPENS + DAY - 11 * MINUTE

    dates = {"submissions_close_at": OPENS + 2 * DAY, "reviews_close_at": OPENS + 6 * DAY}
    extension_grant(cohort.seat(cohort.instructor), student, **dates, now=OPENS)
    after = entries(code)
    assert [after[work].end, after["Reviews due: Induction (Proofs)"].end] == list(dates.values())
    assert {event["uid"] for event in after.values()} == {event["uid"] for event in before.values()}
    assert entries(press(classmate))[work].start == before[work].start


def test_feed_leaves_out_what_no_longer_concerns_its_owner(make_cohort):
    cohort = make_cohort(3)
    excused, dropped, other = cohort.students
    codes = [press(student) for student in cohort.students]
    ruling_set(cohort.seat(cohort.instructor), excused, kind=Ruling.Kind.EXCUSED)
    Enrolment.objects.filter(pk=dropped.pk).update(dropped_at=OPENS)
    assert [len(entries(code)) for code in codes] == [0, 0, 2]
    Course.objects.update(archived_at=OPENS)
    assert not entries(codes[2])
    User.objects.filter(pk=other.user_id).update(is_active=False)
    assert fetch(codes[2]).status_code == 404


def test_link_can_be_replaced_or_ended_but_not_by_an_older_tab(make_cohort):
    student = make_cohort(1).students[0]
    first = press(student)
    assert press(student) == first
    second = press(student, shown=first)
    assert press(student, shown=first) == press(student, shown=first, off="") == second
    assert [fetch(code).status_code for code in (first, second)] == [404, 200]
    assert press(student, shown=second, off="") is None
    assert fetch(second).status_code == 404
