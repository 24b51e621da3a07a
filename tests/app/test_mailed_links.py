"""Invitations and password resets."""

from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from fairmark.accounts import limits
from fairmark.accounts.models import User
from fairmark.courses.models import Course, Enrolment
from fairmark.jobs.models import Job
from fairmark.mail.models import Message, Preferences
from fairmark.notices import invitations
from tests.app.cohort import OPENS, api, browser, make_user, words
from tests.app.post import addresses, delivered, list_people, mailbox_fixture, path_in  # noqa: F401
from tests.app.statements import statements_sent

ADA, BEN = "ada@uni.example", "ben@uni.example"
DAY = timedelta(days=1)
pytestmark = pytest.mark.usefixtures("db", "clock")


def invite(cohort, **data):
    path = reverse("invitations-send", args=[cohort.course.pk])
    return words(browser(cohort.instructor).post(path, data, follow=True))


def forget(address):
    return Client().post(reverse("password-forgotten"), {"address": address})


def invitation_in(mail):
    return path_in(mail, "invitation").partition("?")[0]


def stored():
    return str([*Message.objects.values(), *Job.objects.values()])


def test_invitation_carries_the_personal_link_once_and_is_not_stored(make_cohort, mailbox):
    cohort = make_cohort(0)
    ada, _, dropped = list_people(cohort, ADA, "", BEN)
    Enrolment.objects.filter(pk=dropped.pk).update(dropped_at=OPENS)
    assert "1 invitation is on its way" in invite(cohort)
    assert "nobody else to email" in invite(cohort)
    assert not mailbox.received
    (mail,) = delivered(mailbox)
    assert (mail.to, invitation_in(mail)) == (ADA, reverse("invitation", args=[ada.invite_code]))
    assert ada.invite_code not in stored()


def test_people_page_shows_how_far_invitations_have_got(make_cohort, mailbox):
    cohort = make_cohort(0)
    list_people(cohort, ADA, BEN, "cy@uni.example", "")
    client, people = browser(cohort.instructor), reverse("people", args=[cohort.course.pk])
    assert "Email 3 invitations" in words(client.get(people))
    mailbox.answers = {("RCPT", ADA): ["550 No such user"], ("RCPT", BEN): ["452 Mailbox full"]}
    invite(cohort)
    delivered(mailbox)
    page = words(client.get(people))
    assert "1 has been emailed theirs. 1 email is waiting to go out. 1 has no address" in page
    assert "1 invitation did not go out" in page
    assert "550 No such user" in page


def test_people_page_counts_invitations_without_loading_the_class(make_cohort, mailbox, monkeypatch):
    cohort = make_cohort(0)
    list_people(cohort, ADA, BEN, "zoë@uni.example", "")
    invite(cohort)
    Client().post(path_in(next(mail for mail in delivered(mailbox) if mail.to == BEN), "mail"))
    list_people(cohort, "cy@uni.example")
    monkeypatch.setattr(Enrolment, "from_db", None)
    found = invitations.invitations_of(cohort.course, timezone.now() + DAY)
    assert (found.new, found.sent, found.repeatable, found.opted_out, found.without_address) == (1, 1, 2, 1, 1)
    assert [(one.to, one.error) for one in found.failures] == [
        ("zoë@uni.example", "This is not an address that mail can go to.")
    ]


def test_invitation_is_repeated_only_on_request_after_a_day_or_for_a_new_link(make_cohort, mailbox, clock):
    cohort = make_cohort(0)
    ada, _, _ = list_people(cohort, ADA, BEN, "cy@uni.example")
    invite(cohort)
    stranger = next(mail for mail in delivered(mailbox) if mail.to == BEN)
    Client().post(path_in(stranger, "mail"))
    invite(cohort, again="")
    Enrolment.objects.filter(pk=ada.pk).update(invite_code="renewed")
    invite(cohort)
    assert [invitation_in(mail) for mail in delivered(mailbox)] == ["/invitation/renewed/"]
    clock.shift(DAY)
    invite(cohort)
    assert not delivered(mailbox)
    invite(cohort, again="")
    assert addresses(delivered(mailbox)) == [ADA, "cy@uni.example"]
    Enrolment.objects.filter(email=BEN).update(email="benjamin@uni.example")
    invite(cohort)
    assert addresses(delivered(mailbox)) == ["benjamin@uni.example"]


def test_waiting_invitation_does_not_go_to_an_address_that_was_corrected(make_cohort, mailbox):
    cohort = make_cohort(0)
    list_people(cohort, ADA)
    invite(cohort)
    Enrolment.objects.filter(email=ADA).update(email=BEN)
    assert not delivered(mailbox)


def test_invitations_are_limited_for_an_address_and_for_an_instructor(make_cohort, mailbox, monkeypatch, clock):
    cohort = make_cohort(0)
    for _ in range(6):
        Enrolment.objects.filter(email=ADA).delete()
        list_people(cohort, ADA)
        page = invite(cohort)
        delivered(mailbox)
    assert ("1 must wait until tomorrow" in page, Message.objects.filter(state="sent").count()) == (True, 5)

    monkeypatch.setattr(invitations, "MAX_FOR_AN_INSTRUCTOR_A_DAY", 7)
    second = make_cohort(0)
    Enrolment.objects.filter(pk=second.instructor.pk).update(user=cohort.instructor.user)
    second.instructor.refresh_from_db()
    list_people(second, *(f"s{number}@uni.example" for number in range(5)))
    page = invite(second)
    assert "2 invitations are on their way" in page
    assert "3 must wait" in page
    delivered(mailbox)
    clock.shift(DAY)
    assert "3 invitations are on their way" in invite(second)


def test_demo_course_and_a_site_without_mail_invite_nobody(make_cohort, mailbox, settings):
    cohort = make_cohort(0)
    list_people(cohort, ADA)
    settings.SENDS_MAIL = False
    assert "This site sends no email" in invite(cohort)
    assert "This site sends no email" in words(forget(cohort.instructor.login))
    assert "Ask its administrator" in words(Client().get(reverse("password-forgotten")))
    settings.SENDS_MAIL = True
    Course.objects.update(is_demo=True)
    invite(cohort)
    assert not Message.objects.exists()


def test_reset_takes_an_account_back_from_whoever_made_it(mailbox):
    user = make_user("Not Ada", is_vouched_for=False)
    squatter, script = browser(user), api(user)
    Preferences.objects.create(user=user, calendar_code="theirs")
    assert "Forgotten your password?" in words(Client().get(reverse("sign-in")))
    forget(f" {user.login.upper()} ")
    (mail,) = delivered(mailbox)
    link, owner = path_in(mail, "reset"), Client()
    assert (mail.to, "Not Ada" in mail.text, link.split("/")[-2] in stored()) == (user.login, False, False)

    owner.post(owner.get(link).url, {"new_password1": "a-new-password", "new_password2": "a-new-password"})
    assert owner.get(reverse("account")).status_code == 200
    assert squatter.get(reverse("account")).status_code == 302
    assert script.get(reverse("api-schema")).status_code == 401
    assert Client().get(reverse("calendar", args=["theirs"])).status_code == 404
    assert "no longer works" in words(Client().get(link, follow=True))


def test_reset_does_not_tell_who_has_an_account(make_cohort, mailbox, django_assert_max_num_queries):
    student = make_cohort(1, opens_at=OPENS + DAY / 2).students[0]
    Enrolment.objects.filter(pk=student.pk).update(email=ADA)  # an instructor can set this to anything
    asked = [student.login, ADA, make_user("Lo Cked", is_active=False).login, make_user("De Mo", is_demo=True).login]
    with django_assert_max_num_queries(160), statements_sent() as queries:
        pages = {words(forget(address)).replace(address, "") for address in asked}
    assert len(pages) == 1
    assert not [query for query in queries if User._meta.db_table in query]
    assert addresses(delivered(mailbox)) == [student.login]
    assert ADA not in stored()


def test_resets_are_limited_for_an_address_and_a_flood_stops_only_its_own_network(mailbox, clock):
    user, counts = make_user("Ada Forgot"), []
    for _ in range(6):
        assert words(forget(user.login)) == words(forget(user.login))
        counts.append(len(delivered(mailbox)))
        clock.shift(limits.MAIL_PAUSE.period)
    assert counts == [1, 1, 1, 1, 1, 0]
    clock.shift(DAY)
    limits.spend((limits.CLIENT_MAILS, "192.0.2.9"), now=timezone.now(), amount=limits.CLIENT_MAILS.most)
    flood = Client(REMOTE_ADDR="192.0.2.9").post(reverse("password-forgotten"), {"address": BEN})
    assert (flood.status_code, flood["Retry-After"], BEN in flood.text) == (429, "3600", True)
    forget(user.login)
    assert len(delivered(mailbox)) == 1


def test_reset_goes_ahead_of_a_class_that_is_waiting(make_cohort, mailbox, clock):
    cohort = make_cohort(0)
    list_people(cohort, ADA, BEN)
    invite(cohort)
    clock.shift(timedelta(seconds=5))
    forget(cohort.instructor.login)
    assert delivered(mailbox)[0]["Subject"] == "Reset your Fairmark password"
