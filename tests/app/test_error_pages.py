from django.urls import reverse
from django.utils.html import escape

from tests.app.cohort import browser, make_user, words
from tests.app.errands import form_of


def test_the_wrong_account_is_named_and_can_be_left_for_the_right_one(make_cohort):
    cohort, stranger = make_cohort(1), make_user("Sam <b>Stranger")
    client, address = browser(stranger), cohort.url("assignment")
    missing = client.get(address)
    assert missing.status_code == 404
    assert f"You are signed in as Sam &lt;b&gt;Stranger ({escape(stranger.login)})." in words(missing)
    asked_again = client.post(reverse("sign-out"), form_of(missing, "next"), follow=True)
    assert asked_again.redirect_chain[-1][0] == f"{reverse('sign-in')}?next={address}"


def test_an_instructor_who_opens_the_admin_is_told_why_they_must_sign_in_again(make_cohort):
    assert "that page needs another account" in words(browser(make_cohort(0).instructor).get("/admin/", follow=True))
