"""On a phone, a rejected form shows its error at once, and an expired session loses no input."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.system.pages import fill, fits_the_screen, press, sees, sign_in

REASON = "The second file is blank on every page, and the first one does not contain the proof that was asked for."


def sign_in_on_new_tab(page, person):
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in on a new tab").click()
    tab = opened.value
    fill(tab, "Email address", person["login"])
    fill(tab, "Password", person["password"])
    press(tab, "Sign in")
    sees(tab, "You are signed in")
    tab.close()


@pytest.mark.slow
def test_error_is_in_view_and_input_survives_an_expired_session(server, new_page):
    server.start().environment["PYTHONPATH"] = str(Path(__file__).parents[2])
    created = server.run("manage", "shell", "-v0", "-c", "import tests.system.one_review")
    assert created.returncode == 0, created.stderr
    reviewer = json.loads(created.stdout)
    review_url = f"{server.url}/reviews/{reviewer['review']}/"
    for has_scripts in (True, False):
        page = sign_in(new_page(phone=True, java_script_enabled=has_scripts), review_url, reviewer)
        fill(page, "Feedback for the author", "It does not sort.")
        fill(page, "Grade", 11)
        press(page, "Hand in review")
        summary = page.locator(".notice.error[autofocus]")
        expect(summary).to_be_focused()
        expect(summary).to_be_in_viewport(ratio=1)
        expect(summary).to_contain_text("Grade:")
        assert summary.bounding_box()["y"] < page.locator("#the-work").bounding_box()["y"]
        assert fits_the_screen(page)

    page.goto(server.url)
    sees(page, "that is not submitted")
    page.get_by_role("link", name="See the draft").click()
    page.get_by_text("Read the draft").click()
    sees(page, "It does not sort.")

    page = page.context.new_page()  # without scripts; the fixture would report the expected 403 as a console error
    page.goto(f"{review_url}decline/")
    fill(page, "Why can you not review it?", REASON)
    page.context.clear_cookies()
    page.locator("main form button").first.click()
    sees(page, "You were signed out")
    sign_in_on_new_tab(page, reviewer)
    press(page, "Continue")
    expect(page.get_by_label("What you typed")).to_have_value(REASON)
    press(page, "Send it again")
    sees(page, "You declined")


@pytest.mark.slow
def test_htmx_form_stays_on_the_page_until_its_user_has_signed_in_again(server, new_page):
    demo = server.demo(4)
    student, url = demo["students"][0], f"{server.start().url}/assignments/{demo['assignments']['published']}/"
    page = sign_in(new_page(phone=True), url, student).context.new_page()
    page.goto(url)
    button = page.locator("form[hx-post] button").first
    page.context.clear_cookies()
    button.click()
    sees(page, "You were signed out, so that change was not saved")
    sign_in_on_new_tab(page, student)
    with page.expect_response(lambda response: response.request.method == "POST") as retried:
        button.click()
    assert retried.value.status == 200
    expect(page.locator("#sign-in-required")).to_have_count(0)
