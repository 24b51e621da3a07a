"""What site.js adds to htmx, on a page made for the purpose."""

import pytest
from django.template import Context, Template
from playwright.sync_api import expect, sync_playwright

from tests.chromium import launch
from tests.gallery.exhibits import Exhibit
from tests.gallery.viewing import Easel

PAGE = """{%% extends "base.html" %%}{%% block scripts %%}{%% include "components/htmx.html" %%}{%% endblock %%}
    {%% block content %%}<input aria-label="Note">%s{%% endblock %%}"""
TOGGLE = """<form hx-post="/update" hx-swap="outerHTML" data-announce="Saved."><button>%s</button></form>"""
POLL = (
    """<p hx-get="/update" hx-trigger="every 50ms" hx-swap="outerHTML" data-announce data-done="Ready.">Working.</p>"""
)


@pytest.fixture
def show():
    def shown(content, answer):
        easel = Easel(launch(playwright).new_page())
        easel.page.route("**/update", lambda route: route.fulfill(**answer()))
        easel.show(Exhibit("", "/", 200, Template(PAGE % content).render(Context()), [], "default-src 'self'"))
        return easel.page

    with sync_playwright() as playwright:
        yield shown


def test_an_update_is_announced_and_keeps_the_focus_and_a_failure_is_shown(show):
    answers = [{"body": TOGGLE % "Undo"}, {"status": 500}]
    page = show(TOGGLE % "Hide", lambda: answers.pop(0))
    expect(page.locator("#announcer")).to_be_empty()
    page.get_by_role("button", name="Hide").press("Enter")
    expect(page.locator("#announcer")).to_have_text("Saved.")
    expect(page.get_by_role("button", name="Undo")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("That change was not saved.")
    page.get_by_role("button", name="Close").click()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_polling_speaks_once_recovers_and_leaves_the_focus_where_it_was(show):
    answers, usual = [], {"body": POLL}
    page = show(POLL, lambda: answers.pop() if answers else usual)
    page.get_by_label("Note").focus()
    said = page.wait_for_selector("#announcer p", state="attached")
    usual = {"status": 503}
    expect(page.get_by_role("alert")).to_contain_text("cannot update")
    usual = {"body": POLL}
    expect(page.get_by_role("alert")).to_have_count(0)
    page.wait_for_event("requestfinished")
    assert said.evaluate("node => node.isConnected && node.textContent") == "Working."
    with page.expect_navigation():
        usual = {"status": 204}
        answers.append({"headers": {"HX-Refresh": "true"}})
    expect(page.locator("#announcer")).to_have_text("Ready.")
    expect(page.get_by_label("Note")).to_be_focused()
