import pytest
from django.test import Client
from django.urls import reverse

from fairmark.accounts.models import User
from fairmark.courses.models import Course, Enrolment, JoinRequest
from fairmark.portal.demo.build import demo_create
from tests.app.cohort import browser, csv_rows, make_user, words
from tests.app.registry import Registry

ADA = {"name": "Ada Okoro", "login": "ada@uni.example", "password": "lemma-by-lemma"}


class Office(Registry):
    def invite(self, login, role="student"):
        if role == "student":
            self.add(login)
        else:
            self.post("people", people=login, role=role)
        rows = csv_rows(self.client.get(reverse("personal-links", args=[self.course.pk])))
        return next(row["link"] for row in rows if row["email"] == login)

    def join_link(self):
        self.post("join-link")
        return reverse("join", args=[Course.objects.get(pk=self.course.pk).join_code])

    def decide(self, **how):
        return self.post("join-requests", request=list(JoinRequest.objects.values_list("pk", flat=True)), **how)


@pytest.fixture
def office(make_cohort):
    return Office(make_cohort(0).instructor)


def test_personal_link_works_once_and_only_for_its_address(office, client):
    link = office.invite("ada@uni.example", role="ta")

    assert "Teaching assistant" in words(client.post(link, ADA | {"login": "someone.else@uni.example"}, follow=True))

    assert Enrolment.objects.get(login="ada@uni.example").user.login == "ada@uni.example"
    assert Client().post(link, ADA).status_code == 404


def test_classmate_who_is_signed_in_cannot_use_the_link(office):
    link = office.invite("ada@uni.example")
    assert "for another address" in words(browser(make_user("Eve Classmate")).post(link))
    assert Enrolment.objects.get(login="ada@uni.example").user is None


def test_link_neither_opens_nor_reveals_an_existing_account(office, client):
    owner = make_user("Secret Name")
    link = office.invite(owner.login)

    assert "Secret Name" not in office.post("people").text + client.get(link).text
    assert "Sign in to it" in words(client.post(link, ADA))
    assert not User.objects.get(pk=owner.pk).check_password(ADA["password"])
    assert "Proofs" not in words(browser(owner).get("/"))
    assert "Proofs" in words(browser(owner).post(link, follow=True))


def test_instructor_who_opens_a_link_takes_no_account_and_locks_nobody_out(make_cohort, office):
    elsewhere = Office(make_cohort(0).instructor)
    Client().post(elsewhere.invite("ada@uni.example"), ADA | {"password": "the-instructors"})
    link, ada = office.invite("ada@uni.example"), Client()

    assert "join with a username" in words(ada.post(link, ADA))
    assert "Proofs" in words(ada.post(f"{link}?username", ADA | {"login": "Ada"}, follow=True))

    assert office.place("ada@uni.example").user.login == "ada"
    assert not User.objects.get(login="ada@uni.example").enrolments.filter(course=office.course).exists()


def test_link_cannot_replace_an_account_that_waits_to_join_another_course(make_cohort, office):
    Client().post(Office(make_cohort(0).instructor).join_link(), ADA)
    Client().post(office.invite("ada@uni.example"), ADA | {"password": "the-instructors"})
    assert JoinRequest.objects.get().user.check_password(ADA["password"])


def test_student_without_an_address_chooses_a_username_and_can_use_it_in_any_course(make_cohort, office, client):
    User.objects.create(login="aokoro", name="Some Squatter")
    office.add("Name,Username\nAda Okoro,aokoro")
    link = office.link("aokoro")
    assert office.place("aokoro").user is None
    assert "username is taken" in words(client.post(link, ADA | {"login": "AOkoro"}))
    assert "cannot be an email address" in words(client.post(link, ADA | {"login": "classmate@uni.example"}))
    client.post(link, ADA | {"login": "ada.okoro"})

    again = Client()
    again.post(reverse("sign-in"), {"username": "Ada.Okoro", "password": ADA["password"]})
    again.post(Office(make_cohort(0).instructor).invite("ada@uni.example"))
    assert User.objects.get(login="ada.okoro").enrolments.count() == 2


def test_account_that_takes_a_place_without_an_address_stays_unseen(office):
    office.add("Name,Username\nAda Okoro,aokoro")
    link, owner = office.link("aokoro"), make_user("Secret Name")
    assert "have a place in this course already" in words(office.client.post(link))

    browser(owner).post(link)

    assert office.place("aokoro").user == owner
    pages = office.post("people").text + office.post("person-edit", office.place("aokoro").pk, email="x").text
    assert "secret" not in pages.lower()


def test_dropped_student_is_told_so_by_every_link_and_comes_back_when_restored(office, client):
    unused, join_link = office.invite("ben@uni.example"), office.join_link()
    client.post(office.invite("ada@uni.example"), ADA)
    for login in ("ada@uni.example", "ben@uni.example"):
        office.post("person-drop", office.place(login).pk)

    assert "no longer in Proofs" in words(Client().post(unused, ADA))
    assert "no longer in Proofs" in words(client.post(join_link))
    assert not JoinRequest.objects.exists()
    Client().post(join_link, ADA | {"login": "ben@uni.example"})
    assert "on the class list already" in words(office.decide())
    assert csv_rows(office.get("personal-links")) == []

    office.post("person-restore", office.place("ben@uni.example").pk)
    assert "Proofs" in words(Client().post(unused, ADA, follow=True))
    assert office.place("ben@uni.example").user.login == "ben@uni.example"


def test_renewed_link_replaces_the_old_one(office, client):
    old = office.invite("ada@uni.example")
    office.post("person-renew", Enrolment.objects.get(login="ada@uni.example").pk)
    assert client.get(old).status_code == 404
    assert client.get(office.link("ada@uni.example")).status_code == 200


def test_pasting_again_changes_nobody(office):
    link = office.invite("ada@uni.example")
    page = office.post("people", people="ADA@uni.example\nben@uni.example", role="instructor")
    assert "Added 1 person. 1 was on the list already" in words(page)
    assert Enrolment.objects.get(login="ada@uni.example", role="student").invite_code in link


def test_bad_line_adds_nobody_and_keeps_the_text(office):
    page = office.post("people", people="ada@uni.example\nben(at)uni.example", role="ta")
    assert "line 2" in words(page)
    assert "ben(at)uni.example</textarea>" in page.text
    assert not Enrolment.objects.filter(login="ada@uni.example").exists()


def test_join_link_admits_nobody_until_approved_and_nobody_twice(office, client):
    link, course_page = office.join_link(), reverse("course", args=[office.course.pk])
    assert "once the instructor approves" in words(client.post(link, ADA, follow=True))
    client.post(link)
    assert JoinRequest.objects.count() == 1
    assert client.get(course_page).status_code == 404

    office.decide()

    assert client.get(course_page).status_code == 200
    assert client.post(link).url == course_page
    assert not JoinRequest.objects.exists()
    assert Enrolment.objects.filter(role="student").count() == 1


def test_revoked_join_link_stays_dead(office, client):
    link = office.join_link()
    office.post("join-link", revoke="")
    assert office.join_link() != link
    assert client.post(link, ADA).status_code == 404


def test_join_link_cannot_take_an_invited_place(office, client):
    office.invite("ada@uni.example")
    client.post(office.join_link(), ADA)
    assert "personal link" in words(office.decide())
    assert not User.objects.filter(login="ada@uni.example").exists()


def test_squatter_on_an_address_gets_nothing_and_locks_nobody_out(office):
    squatter, owner = Client(), Client()
    squatter.post(office.join_link(), ADA | {"password": "squatters-own"})
    link = office.invite("ada@uni.example")

    assert "on the class list already" in words(office.decide())
    assert "Proofs" in words(owner.post(link, ADA, follow=True))
    assert squatter.get("/").url.startswith(reverse("sign-in"))


def test_second_request_under_a_known_name_is_flagged_and_not_ticked(office, client):
    Client().post(office.invite("ada@uni.example"), ADA)
    client.post(office.join_link(), ADA | {"name": "ada okoro", "login": "ada2@elsewhere.example"})
    page = office.post("people")
    assert "Someone else has this name" in words(page)
    assert "checked" not in page.text

    office.decide(reject="")
    assert not User.objects.filter(claimed_email="ada2@elsewhere.example").exists()


def test_only_people_without_coursework_can_be_removed(make_cohort):
    cohort = make_cohort(2)
    office, (author, idle) = Office(cohort.instructor), cohort.students
    cohort.submit(author)
    assert "cannot be removed" in words(office.post("person-remove", author.pk))
    assert "cannot remove yourself" in words(office.post("person-remove", cohort.instructor.pk))
    office.post("person-remove", idle.pk)
    assert browser(idle).get(cohort.url("assignment")).status_code == 404
    assert browser(author).get(cohort.url("assignment")).status_code == 200


def test_sending_the_course_form_twice_makes_one_course(db):
    client, form = (
        browser(make_user("New Prof", can_create_courses=True)),
        {"title": "Logic", "time_zone": "Asia/Tokyo"},
    )
    assert client.post(reverse("course-create"), form).url == client.post(reverse("course-create"), form).url
    assert Course.objects.count() == Enrolment.objects.count() == 1


def test_demo_accounts_are_confined_to_their_course(office):
    first, second = (
        Office(Enrolment.objects.get(login=demo_create(students=2, seed=1).instructor.login)) for _ in "12"
    )
    visitor = first.client
    assert visitor.get(reverse("course-create")).status_code == 403
    assert visitor.get(reverse("admin:index")).status_code == 302
    for link in (office.join_link(), office.invite("instructor@demo.example"), second.join_link()):
        assert "cannot join another course" in words(visitor.post(link))
    assert "Only demo accounts" in words(office.client.post(first.join_link()))
    assert "only invented addresses" in words(first.add("someone@uni.edu"))
    assert "1 added" in words(first.add("someone@example.edu"))

    Client().post(first.invite("ada@uni.example"), ADA)
    assert User.objects.get(login="ada@uni.example").is_demo
