import re

import pytest
from django.contrib import admin
from django.core.management import call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from lxml import html

from fairmark.accounts.models import ApiToken, User
from fairmark.accounts.services import password_link_path, setup_path
from fairmark.mail.models import Message
from fairmark.operations.models import Pulse
from fairmark.portal.demo.build import demo_create
from tests.app.cohort import api, browser, make_user, words

pytestmark = pytest.mark.django_db
ADA = {"name": "Ada Okoro", "login": "Ada@Uni.example", "password": "lemma-by-lemma"}


def password_link(response):
    return re.search(r"http://testserver(/reset/[^<]+)", response.text)[1]


def set_password(link, password):
    client = Client()
    form = client.get(link, follow=True).redirect_chain[-1][0]
    return client.post(form, {"new_password1": password, "new_password2": password}, follow=True)


def test_setup_link_makes_one_administrator_even_beside_a_demo(client):
    demo_create(students=3, seed=1)
    link = setup_path()
    assert client.get(reverse("setup", args=["0" * 32])).status_code == 404

    assert "Create your first course" in words(client.post(link, ADA, follow=True))

    assert User.objects.get(is_demo=False).is_admin
    assert setup_path() is None
    assert Client().post(link, ADA | {"login": "eve@uni.example"}).status_code == 404


def test_weak_password_is_refused_with_its_cause(client):
    assert "too common" in words(client.post(setup_path(), ADA | {"password": "password123"}))
    assert not User.objects.exists()


def test_sign_in_ignores_the_case_of_the_address(client):
    Client().post(setup_path(), ADA)
    assert "not right" in words(client.post(reverse("sign-in"), {"username": "ada@uni.example", "password": "guess"}))
    assert client.post(reverse("sign-in"), {"username": " ADA@uni.example", "password": ADA["password"]}).url == "/"


def test_password_managers_can_fill_every_box_that_asks_who_someone_is():
    def boxes(page):
        inputs = html.fromstring(page.text).xpath("//main//input[not(@type='hidden')]")
        return [box.get("autocomplete") for box in inputs if box.get("name") or box.get("hidden") is not None]

    assert boxes(Client().get(setup_path())) == ["name", "username", "new-password"]
    assert boxes(Client().get(reverse("sign-in"))) == ["username", "current-password"]
    client = Client()
    client.post(setup_path(), ADA)
    twice = ["new-password", "new-password"]
    assert boxes(Client().get(password_link_path(User.objects.get()), follow=True)) == ["username", *twice]
    assert boxes(client.get(reverse("password-change"))) == ["username", "current-password", *twice]
    assert boxes(client.get(reverse("two-factor"))) == ["username", "current-password", "one-time-code"]


def test_administrator_issues_a_reset_that_works_once_and_revokes_tokens():
    student, site = make_user("Ben Forgot"), browser(make_user("Root Admin", is_admin=True))
    script = api(student)
    action = {"action": "issue_password_links", "_selected_action": student.pk}
    link = password_link(site.post(reverse("admin:accounts_user_changelist"), action, follow=True))

    assert "Ben Forgot" in words(set_password(link, "a-new-password"))

    assert User.objects.get(pk=student.pk).check_password("a-new-password")
    assert "no longer works" in words(Client().get(link))
    assert script.get(reverse("api-schema")).status_code == 401


def test_administrator_is_given_no_dead_link_for_a_locked_account():
    locked, site = make_user("Ben Locked", is_active=False), browser(make_user("Root Admin", is_admin=True))
    action = {"action": "issue_password_links", "_selected_action": locked.pk}
    page = words(site.post(reverse("admin:accounts_user_changelist"), action, follow=True))
    assert "is locked, so no link would work" in page
    assert "/reset/" not in page


def test_administrator_adds_an_instructor_who_sets_their_own_password():
    site = browser(make_user("Root Admin", is_admin=True))
    fields = {"name": "Noor Prof", "login": "Noor@Uni.example", "is_active": "on", "can_create_courses": "on"}
    link = password_link(site.post(reverse("admin:accounts_user_add"), fields, follow=True))
    assert "Create your first course" in words(set_password(link, "a-new-password"))
    assert User.objects.filter(login="noor@uni.example").exists()


def test_corrected_name_and_address_reach_the_class_list(make_cohort):
    one, other = make_cohort(2).students
    site, url = (
        browser(make_user("Root Admin", is_admin=True)),
        reverse("admin:accounts_user_change", args=[one.user_id]),
    )
    type(other).objects.filter(pk=other.pk).update(user=None, login="invited@uni.example")
    assert "lists this address too" in words(site.post(url, {"name": "X", "login": "invited@uni.example"}))
    site.post(url, {"name": "Right Name", "login": "Right@uni.example", "is_active": "on"})
    one.refresh_from_db()
    assert (one.name, one.login) == ("Right Name", "right@uni.example")


def test_there_is_always_a_way_to_an_administrator():
    call_command("createsuperuser", "--noinput", "--login", "Root@uni.example")
    root = User.objects.get(login="root@uni.example")
    browser(root).post(reverse("admin:accounts_user_change", args=[root.pk]), {"name": "Renamed", "login": root.login})
    assert User.objects.filter(name="Renamed", is_admin=True, is_active=True).exists()


@pytest.mark.slow
def test_admin_searches_and_filters_everything_but_changes_no_coursework():
    demo_create(students=4, seed=1)
    Message.objects.create(kind="invitation", **dict.fromkeys(("created_at", "due_at", "expires_at"), timezone.now()))
    site = browser(make_user("Root Admin", is_admin=True))
    assert {"User", "Course", "Job"} <= {model.__name__ for model in admin.site._registry}
    for model, options in admin.site._registry.items():
        if model is Pulse or model._meta.app_label == "lti":  # the site's status and its set-up are no coursework
            continue
        route, row = f"admin:{model._meta.app_label}_{model._meta.model_name}", model.objects.first()
        assert options.list_filter
        assert site.get(reverse(f"{route}_changelist")).context["cl"].result_count == model.objects.count()
        assert site.get(reverse(f"{route}_changelist"), {"q": "nosuchword"}).context["cl"].result_count == 0
        assert site.get(reverse(f"{route}_change", args=[row.pk])).status_code == 200
        assert site.post(reverse(f"{route}_delete", args=[row.pk]), {"post": "yes"}).status_code == 403
        if model is not User:
            assert site.post(reverse(f"{route}_change", args=[row.pk])).status_code == 403
            assert site.get(reverse(f"{route}_add")).status_code == 403


def test_token_is_shown_once_stored_hashed_and_can_be_revoked():
    client = browser(make_user("Cy Scripter"))
    secret = client.post(reverse("account"), {"name": "my script"}).context["secret"]
    script = Client(headers={"Authorization": f"Bearer {secret}"})

    assert secret not in client.get(reverse("account")).text
    assert secret[3:] not in str(ApiToken.objects.values().get())
    assert script.get(reverse("api-schema")).status_code == 200
    client.post(reverse("token-revoke", args=[ApiToken.objects.get().pk]))
    assert script.get(reverse("api-schema")).status_code == 401


def test_locked_account_loses_its_session_and_its_token():
    user = make_user("Di Locked")
    client, script = browser(user), api(user)
    User.objects.update(is_active=False)
    assert client.get("/").url.startswith(reverse("sign-in"))
    assert script.get(reverse("api-schema")).status_code == 401


@pytest.mark.slow
@pytest.mark.parametrize("value", ["9" * 40, "-1", "word", "\0", ""])
def test_no_filter_typed_into_the_admins_address_is_an_error_of_ours(value):
    site = browser(make_user("Root Admin", is_admin=True))
    for model in admin.site._registry:
        route = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        for lookup in ("id__in", "pk__range", "id", "id__gte", "created_at__gte", "created_at__year", "p", "o", "q"):
            assert site.get(reverse(f"{route}_changelist"), {lookup: value}).status_code in (200, 302, 400)
