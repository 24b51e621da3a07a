"""The spot-check screen in Chromium: the skip shortcut, failed ratings and stale tabs."""

import pytest
from playwright.sync_api import expect

from tests.system.pages import fill, fits_the_screen, press, sees, sign_in


@pytest.mark.slow
def test_skip_shortcut_failed_rating_and_stale_tab(server, new_page):
    demo = server.demo(8)
    url = f"{server.start().url}/assignments/{demo['assignments']['grading']}"
    # The fixture's pages fail on any console error, and this test aborts requests on purpose.
    page = sign_in(new_page().context.new_page(), f"{url}/checks/", demo["tas"][0])
    script_errors = []
    page.on("pageerror", script_errors.append)
    page.locator(".task button").click()
    grade_input = page.get_by_label("Grade", exact=True)
    expect(grade_input).to_be_focused()

    skipped_url = page.url
    page.keyboard.press("Escape")
    with page.expect_navigation():
        page.keyboard.press("s")
    if page.url.endswith("/checks/"):  # the budget is spent
        page.locator(".task button").click()
    expect(grade_input).to_be_focused()
    assert page.url != skipped_url

    page.keyboard.type("7\n")
    sees(page, "You gave 7")
    review = page.locator("[data-rateable]").first
    expect(review).to_be_focused()
    page.keyboard.press("8")
    expect(review.locator("[data-rated]")).to_have_text("Saved")
    page.route("**/rate/", lambda route: route.abort())
    review.press("3")
    expect(review.get_by_text("Not saved")).to_be_visible()
    expect(review.locator("[data-rated]")).to_be_empty()
    page.unroute("**/rate/")
    review.get_by_role("button", name="Try again").click()
    expect(review.locator("[data-rated]")).to_have_text("Saved")
    expect(review.get_by_text("Not saved")).to_be_hidden()

    author = page.locator("main h2 bdi").inner_text()
    colleague_page = sign_in(new_page(phone=True), f"{url}/submissions/", demo["instructor"])
    colleague_page.get_by_role("link", name=author).click()
    fill(colleague_page, "Grade", 0)
    colleague_page.get_by_label("This grade is a penalty").check()
    press(colleague_page, "Save grade")
    sees(colleague_page, "Saved the grade")
    assert fits_the_screen(colleague_page)

    fill(page, "Grade", 6)
    press(page, "Change the grade")
    sees(page, "Grade: 0; This grade is a penalty: Yes")
    sees(page, "gave 0. It is marked as a penalty.")
    expect(page.locator("main")).not_to_contain_text("You gave")
    expect(grade_input).to_have_value("6")
    expect(review.locator("select")).to_have_value("3")
    assert not script_errors
