"""With a mail server, no link shows who has an account."""

from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from fairmark.accounts import limits
from fairmark.accounts.models import User
from fairmark.courses.models import Course, Enrolment, JoinRequest
from tests.app.cohort import browser, make_user, words
from tests.app.post import delivered, list_people, mailbox_fixture, path_in  # noqa: F401
from tests.app.statements import statements_sent

ADA, JOIN = "ada@uni.example", "/join/open-sesame/"
NEW = {"name": "Ada Okoro", "password": "lemma-by-lemma"}


@pytest.fixture
def cohort(make_cohort):
    cohort = make_cohort(0)
    Course.objects.update(join_code="open-sesame")
    return cohort


def link_of(place):
    return reverse("invitation", args=[place.invite_code])


def test_links_answer_alike_for_every_address_and_look_at_no_account(cohort, mailbox, django_assert_max_num_queries):
    addresses = [ADA, make_user("Has Account").login]
    places = list_people(cohort, *addresses)
    with django_assert_max_num_queries(500), statements_sent() as queries:
        by_join_link = {
            words(Client().post(JOIN, NEW | {"address": one, "login": one})).replace(one, "")
            for one in (*addresses, "unlisted@uni.example", cohort.ta.login)
        }
        by_own_link = {words(Client().post(link_of(one), NEW)).replace(one.email, "") for one in places}
    assert len(by_join_link) == len(by_own_link) == 1
    assert not [query for query in queries if User._meta.db_table in query]
    assert len(delivered(mailbox)) == 6


def test_mailed_link_makes_an_account_for_its_own_address_alone(cohort, mailbox):
    Client().post(JOIN, {"address": "Ada@Uni.example"})
    (mail,) = delivered(mailbox)
    link = path_in(mail, "join")
    page = Client().post(link, NEW | {"login": "ben@uni.example"}, follow=True)
    assert "once the instructor approves" in words(page)
    assert JoinRequest.objects.get().user.login == mail.to == ADA
    assert "Sign in to it" in words(Client().post(link, NEW))


def test_proof_fits_one_link_one_address_and_sixty_days(cohort, mailbox, clock):
    ada, ben = list_people(cohort, ADA, "ben@uni.example")
    Client().post(link_of(ada))
    link = path_in(delivered(mailbox)[0], "invitation")
    proof = link.partition("?")[2]

    def asks_for_a_password(path):
        return "Choose a password" in words(Client().get(path))

    assert asks_for_a_password(link)
    assert not any(
        map(asks_for_a_password, (f"{link_of(ben)}?{proof}", f"{JOIN}?{proof}", link[:-2], f"{JOIN}?for=é.\0"))
    )
    Enrolment.objects.filter(pk=ada.pk).update(email=cohort.ta.login)
    assert not asks_for_a_password(link)
    Enrolment.objects.filter(pk=ada.pk).update(email=ADA)
    clock.shift(timedelta(days=61))
    assert not asks_for_a_password(link)


def test_nobody_waits_for_mail_who_has_an_account_or_takes_a_username(cohort, mailbox):
    owner = make_user("Has Account")
    ada, known = list_people(cohort, ADA, owner.login)
    assert "join with a username" in words(Client().post(link_of(ada)))
    assert "Proofs" in words(Client().post(f"{link_of(ada)}?username", NEW | {"login": "ada"}, follow=True))
    assert "Proofs" in words(browser(owner).post(link_of(known), follow=True))
    assert not [
        mail for mail in delivered(mailbox) if "joining" in mail["Subject"]
    ]  # the link that was asked for has been used since


def test_join_link_is_no_way_to_send_mail_without_end(cohort, mailbox):
    limits.spend((limits.LINK_MAILS, "open-sesame"), now=timezone.now(), amount=limits.LINK_MAILS.most)
    assert Client().post(JOIN, {"address": ADA}).status_code == 429
    assert not delivered(mailbox)


def test_tries_at_joining_are_limited_but_dead_links_stop_no_live_one(cohort):
    client, (ada,) = Client(), list_people(cohort, ADA)
    statuses = [client.get(f"/{kind}/guess/").status_code for kind in ("join", "invitation") * 51]
    assert statuses == [404] * 100 + [429] * 2
    limits.spend((limits.NEW_ACCOUNTS, (JOIN, "127.0.0.1")), now=timezone.now(), amount=limits.NEW_ACCOUNTS.most)
    refused = client.post(JOIN, NEW | {"login": "ben@uni.example"})
    assert (refused.status_code, refused["Retry-After"], "Ada Okoro" in refused.text) == (429, "3600", True)
    assert "Proofs" in words(client.post(link_of(ada), NEW, follow=True))
