from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from fairmark.accounts.models import User
from fairmark.appeals.services import appeal_answer, appeal_create
from fairmark.courses.models import Course, Enrolment, Team, TeamMember
from fairmark.grading.models import Ruling
from fairmark.grading.rulings import ruling_set
from fairmark.jobs.models import Job
from fairmark.mail.models import Message
from fairmark.notices.personal import mail_erase, mail_of
from fairmark.notices.tasks import sweep
from fairmark.portal.agenda import items_for
from fairmark.workflows.assignments import assignment_update
from fairmark.workflows.extensions import extension_grant
from tests.app.cohort import OPENS, browser, words
from tests.app.post import SITE, addresses, delivered, logins, mailbox_fixture, path_in  # noqa: F401
from tests.app.statements import statements_sent

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
DUE, REVIEWS_DUE = OPENS + 5 * DAY, OPENS + 10 * DAY


@pytest.fixture
def make_class(make_cohort):
    dates = {"submissions_close_at": DUE, "reviews_close_at": REVIEWS_DUE, "reviews_due": 2}
    return lambda students, **settings: make_cohort(students, **dates | settings)


def extend(cohort, student, work=None, reviews=None):
    seat = cohort.seat(cohort.instructor)
    extension_grant(seat, student, submissions_close_at=work, reviews_close_at=reviews, now=timezone.now())


def move_deadline(cohort, to):
    assignment_update(cohort.seat(cohort.instructor), {"submissions_close_at": to}, now=timezone.now())


def published(cohort):
    cohort.start_reviewing().review_all().close().run()
    cohort.publish()
    return cohort


def test_reminder_goes_out_24_hours_before_a_deadline_across_a_change_of_clocks(make_class, clock, mailbox):
    """R17"""
    end = datetime(2027, 3, 15, 4, tzinfo=UTC)  # 23:59 on 14 March, the day on which New York's clocks go forward
    make_class(1, time_zone="America/New_York", submissions_close_at=end, reviews_close_at=end + 5 * DAY)
    clock.move_to(datetime(2027, 3, 14, 3, 58, 59, tzinfo=UTC))
    assert not delivered(mailbox)
    clock.move_to(datetime(2027, 3, 14, 3, 59, tzinfo=UTC))
    (mail,) = delivered(mailbox)
    assert mail["Subject"] == "Due soon: Induction (Proofs)"
    assert "Sun 14 Mar 2027, 23:59 EDT" in mail.text
    clock.shift(HOUR)
    assert not delivered(mailbox)


def test_only_those_with_work_left_and_a_vouched_address_are_reminded(make_class, clock, mailbox):
    cohort = make_class(10, team_size=2)
    idle, listed, author, mate, excused, extended, dropped, locked, unvouched, no_address = cohort.students
    team = Team.objects.create(assignment=cohort.assignment)
    for student in (author, mate):
        TeamMember.objects.create(team=team, assignment=cohort.assignment, student=student)
    cohort.submit(author)
    ruling_set(cohort.seat(cohort.instructor), excused, kind=Ruling.Kind.EXCUSED)
    extend(cohort, extended, DUE + 2 * DAY)
    Enrolment.objects.filter(pk=dropped.pk).update(dropped_at=OPENS)
    Enrolment.objects.filter(pk=listed.pk).update(email="listed@uni.example")
    Enrolment.objects.filter(pk=no_address.pk).update(email="")
    Enrolment.objects.create(course=cohort.course, role="student", login="new", email="not.joined@uni.example")
    for student, change in (
        (locked, {"is_active": False}),
        (unvouched, {"is_vouched_for": False}),
        (no_address, {"login": "jd7"}),
    ):
        User.objects.filter(pk=student.user_id).update(**change)
    clock.move_to(DUE - DAY)
    assert addresses(delivered(mailbox)) == ["listed@uni.example", idle.login]


def test_extension_moves_every_notice_of_its_holder(make_class, clock, mailbox):
    cohort = make_class(4)
    extend(cohort, cohort.students[0], DUE + 2 * DAY)
    cohort.start_reviewing(cohort.students[1:])
    got = []
    for day in range(9):
        got += [(day, mail["Subject"]) for mail in delivered(mailbox) if mail.to == cohort.students[0].login]
        clock.shift(DAY)
    subjects = [(day, subject.partition(":")[0]) for day, subject in got]
    assert subjects == [(1, "Due soon"), (2, "Reviewing is open"), (6, "Reviews due soon")]


def test_reminder_names_the_deadline_and_not_the_end_of_the_grace_period(make_class, clock, mailbox):
    make_class(1, grace_minutes=60)
    clock.move_to(DUE - HOUR - DAY)
    assert "6 Mar 2027, 07:59 UTC" in delivered(mailbox)[0].text


def test_moved_deadline_is_announced_again_unless_it_only_slipped(make_class, clock, mailbox):
    cohort = make_class(1)
    clock.move_to(DUE - 20 * HOUR)
    assert len(delivered(mailbox)) == 1
    move_deadline(cohort, DUE + HOUR)
    assert not delivered(mailbox)
    move_deadline(cohort, DUE - 5 * HOUR)
    assert "6 Mar 2027, 03:59" in delivered(mailbox)[0].text
    move_deadline(cohort, DUE + 2 * DAY)
    assert not delivered(mailbox)
    clock.move_to(DUE + DAY)
    assert "8 Mar 2027, 08:59" in delivered(mailbox)[0].text


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda cohort: cohort.submit(cohort.students[0]),
        lambda cohort: extend(cohort, cohort.students[0], DUE + 3 * DAY),
        lambda cohort: move_deadline(cohort, DUE + 3 * DAY),
        lambda cohort: cohort.clock.move_to(DUE),
        lambda cohort: Course.objects.update(archived_at=OPENS),
        lambda cohort: Enrolment.objects.update(dropped_at=OPENS),
        lambda cohort: browser(cohort.students[0]).post(reverse("mail-choose")),
    ],
)
def test_waiting_reminder_that_is_no_longer_true_or_wanted_is_dropped(make_class, clock, mailbox, meanwhile):
    cohort = make_class(1)
    clock.move_to(DUE - 5 * HOUR)
    sweep()
    meanwhile(cohort)
    assert not delivered(mailbox)
    assert Message.objects.get().state == "skipped"


@pytest.mark.parametrize(
    ("options", "last_is_reminded"),
    [({}, True), ({"only_authors_review": True}, False), ({"reviews_within_section": True}, False)],
)
def test_review_reminders_agree_with_the_home_page(make_class, clock, mailbox, options, last_is_reminded):
    cohort = make_class(8, **options)
    done, halfway, holding, decliner, *others, absent = cohort.students
    Enrolment.objects.filter(pk=absent.pk).update(section="Alone")
    cohort.start_reviewing(cohort.students[:-1]).review_all(reviewers=[done]).review(halfway)
    cohort.claim(holding)
    cohort.decline(decliner)
    cohort.review(decliner)
    clock.move_to(REVIEWS_DUE - DAY)
    asked = [one for one in cohort.students if items_for(one.user, timezone.now())[0].needs_doing]
    assert (
        addresses(delivered(mailbox))
        == logins(asked)
        == logins([halfway, holding, *others, *[absent] * last_is_reminded])
    )


def test_student_who_is_stopped_for_declining_is_not_asked_to_review(make_class, clock, mailbox):
    cohort = make_class(7, reviews_due=3).start_reviewing()
    for _ in range(4):
        cohort.decline(cohort.students[0])
    clock.move_to(REVIEWS_DUE - DAY)
    assert addresses(delivered(mailbox)) == logins(cohort.students[1:])


def test_late_window_has_its_own_reminder_and_holds_back_the_call_to_review(make_class, clock, mailbox):
    cohort = make_class(4, late_until=DUE + 2 * DAY)
    *authors, late = cohort.students
    cohort.start_reviewing(authors)
    assert addresses(delivered(mailbox)) == logins(authors)
    clock.shift(DAY)
    (mail,) = delivered(mailbox)
    assert (mail.to, "Late work is taken until Mon 8 Mar 2027, 08:59 UTC" in mail.text) == (late.login, True)


def test_short_review_phase_gets_one_mail(make_class, clock, mailbox):
    make_class(3, reviews_close_at=DUE + 6 * HOUR).start_reviewing()
    assert [mail["Subject"] for mail in delivered(mailbox)] == ["Reviewing is open: Induction (Proofs)"] * 3
    clock.shift(HOUR)
    assert not delivered(mailbox)


def test_later_publication_is_told_only_to_those_whose_grade_changed(make_class, mailbox):
    cohort = published(make_class(3))
    assert addresses(delivered(mailbox)) == logins(cohort.students)
    ruling_set(cohort.seat(cohort.instructor), cohort.students[1], kind=Ruling.Kind.OVERRIDE, grade=Decimal("3.21"))
    cohort.publish()
    (mail,) = delivered(mailbox)
    assert (mail.to, mail["Subject"]) == (cohort.students[1].login, "Your result has changed: Induction (Proofs)")
    assert "3.21" not in mail.raw


def test_no_mail_names_a_reviewer_or_an_author_or_holds_a_grade(make_class, clock, mailbox):
    """R14"""
    cohort = make_class(4, reviews_due=3).start_reviewing()
    author, *reviewers = cohort.students
    mails = delivered(mailbox)
    clock.move_to(REVIEWS_DUE - DAY)
    mails += delivered(mailbox)
    cohort.review_all(lambda *_: 6.75).close().run()
    cohort.publish()
    appeal_create(cohort.seat(author), reason="Unfair", now=timezone.now())
    mails += delivered(mailbox)
    answer = {"answer": f"{reviewers[0].name} was harsh", "new_grade": Decimal("8.25"), "now": timezone.now()}
    appeal_answer(cohort.seat(cohort.ta), cohort.assignment.appeals.get(), **answer)
    (answered,) = delivered(mailbox)
    assert (answered.to, answered["Subject"]) == (author.login, "Appeal answered: Induction (Proofs)")

    assert len(mails) == 12
    secrets = ["6.75", "8.25", "clear enough", *(str(review.pk) for review in cohort.assignment.reviews.all())]
    for mail in [*mails, answered]:
        others = [one for one in cohort.students if one.login != mail.to]
        marks = [mark for one in others for mark in (one.name.split()[1].lower(), one.login, f"/{one.pk}/")]
        assert not [mark for mark in secrets + marks if mark in f"{mail.raw} {mail.text} {mail['Subject']}".lower()]


def test_empty_review_is_not_confirmed_by_mail_and_leaves_the_reminder_standing(make_class, clock, mailbox):
    """R10"""
    cohort = make_class(2).start_reviewing()
    student, other = cohort.students
    delivered(mailbox)
    cohort.review(other)
    review = cohort.claim(student)
    assert browser(student).post(reverse("review", args=[review.pk]), {}).status_code == 200
    assert not delivered(mailbox)
    clock.move_to(REVIEWS_DUE - DAY)
    (mail,) = delivered(mailbox)
    assert (mail.to, "You have reviews left" in mail.text) == (student.login, True)


@pytest.mark.parametrize("change", [{"is_demo": True}, {"archived_at": OPENS}])
def test_demo_and_archived_courses_send_nothing(make_class, mailbox, change):
    published(make_class(3))
    Course.objects.update(**change)
    assert not delivered(mailbox)
    assert not Message.objects.exists()


def test_without_a_server_nothing_piles_up_and_old_news_is_never_sent(make_class, mailbox, settings):
    settings.SENDS_MAIL = False
    published(make_class(3))
    sweep()
    assert not Message.objects.exists()
    assert not Job.objects.filter(kind="mail").exists()
    settings.SENDS_MAIL = True
    assert not delivered(mailbox)


def test_sweep_takes_the_same_queries_for_any_class_and_fewer_once_it_is_told(make_class, clock, mailbox):
    counts = []
    for size in (3, 12):
        clock.move_to(OPENS)
        Course.objects.update(archived_at=OPENS)
        make_class(size).start_reviewing()
        for _ in range(2):
            with statements_sent() as queries:
                sweep()
            counts.append(len([query for query in queries if "courses_" in query]))
        assert len(delivered(mailbox)) == size
    assert counts[:2] == counts[2:]
    assert counts[1] == 4


def test_account_page_turns_each_kind_of_mail_off(make_class, clock, mailbox):
    cohort = make_class(2)
    no_news, no_reminders = cohort.students
    page = browser(no_news).post(reverse("mail-choose"), {"wants_reminders": "on"}, follow=True)
    assert page.text.count(" checked") == 1
    browser(no_reminders).post(reverse("mail-choose"), {"wants_news": "on"})
    clock.move_to(DUE - DAY)
    assert addresses(delivered(mailbox)) == [no_news.login]
    cohort.start_reviewing()
    assert addresses(delivered(mailbox)) == [no_reminders.login]


def test_one_click_stops_that_course_alone_and_a_get_stops_nothing(make_class, clock, mailbox):
    cohort, other = make_class(2), make_class(0)
    student, classmate = cohort.students
    Enrolment.objects.create(course=other.course, user=student.user, role="student", login=student.login)
    clock.move_to(DUE - DAY)
    mail = next(
        mail for mail in delivered(mailbox) if mail.to == student.login and str(cohort.assignment.pk) in mail.text
    )
    path, program = path_in(mail, "mail"), Client(enforce_csrf_checks=True)
    assert f"<{SITE}{path}>" in mail.raw
    assert (mail["List-Unsubscribe"].strip(), mail["List-Unsubscribe-Post"]) == (
        f"<{SITE}{path}>",
        "List-Unsubscribe=One-Click",
    )
    assert all("Email is on" in words(program.get(path)) for _ in range(2))
    assert program.post(path.replace(f"/{student.pk}/", f"/{classmate.pk}/")).status_code == 404

    assert "Email is off" in words(program.post(path, {"List-Unsubscribe": "One-Click"}))
    assert "All email from Proofs is off" in words(browser(student).get(reverse("account")))
    cohort.start_reviewing()
    assert addresses(delivered(mailbox)) == [classmate.login]
    other.new_assignment()
    assert addresses(delivered(mailbox)) == [student.login]
    assert "Email is on" in words(program.post(path, {"resume": ""}))


def test_erasing_takes_one_persons_mail(make_class, mailbox):
    cohort = published(make_class(3))
    delivered(mailbox)
    assert mail_of(cohort.students[0]).get().to == cohort.students[0].login
    mail_erase(cohort.students[0])
    assert sorted(Message.objects.values_list("to", flat=True)) == ["", *logins(cohort.students[1:])]


def test_who_joins_or_loses_an_extension_on_the_last_day_is_reminded_within_the_hour(make_class, clock, mailbox):
    cohort = make_class(2)
    extend(cohort, cohort.students[0], work=DUE + 3 * DAY, reviews=REVIEWS_DUE)
    clock.move_to(DUE - 20 * HOUR)
    assert addresses(delivered(mailbox)) == logins(cohort.students[1:2])
    cohort.assignment.extensions.all().delete()
    newcomer = cohort.enrol("New Comer")
    clock.shift(HOUR)
    assert addresses(delivered(mailbox)) == logins([cohort.students[0], newcomer])


def test_reminder_that_a_small_slip_made_needless_is_not_sent_later(make_class, clock, mailbox):
    cohort = make_class(1)
    clock.move_to(DUE - 23 * HOUR)
    assert delivered(mailbox)
    move_deadline(cohort, DUE + HOUR)
    assert not delivered(mailbox)
    clock.shift(13 * HOUR)
    assert not delivered(mailbox)
