import json
from pathlib import Path

from playwright.sync_api import expect

from tests.system.pages import fits_the_screen, press, sees, sign_in


def test_a_reviewer_on_a_phone_reads_a_zip_and_loses_no_comment(server, new_page):
    server.start().environment["PYTHONPATH"] = str(Path(__file__).parents[2])
    made = server.run("manage", "shell", "-v0", "-c", "import tests.system.one_review")
    assert made.returncode == 0, made.stderr
    reviewer = json.loads(made.stdout)
    page, address = sign_in(new_page(phone=True), server.url, reviewer), f"{server.url}/reviews/{reviewer['review']}/"
    page.goto(address)
    overall, editor = page.locator("textarea[name=comment]"), page.get_by_label("Your comment on these lines")
    saved = page.locator(".comment:not(.editor)")
    overall.fill("It does not sort.")
    page.get_by_role("link", name="README.md").scroll_into_view_if_needed()
    expect(page.locator(".viewer msup")).to_be_visible()
    page.get_by_role("link", name="sort.py").tap()
    sees(page, "def sort")
    page.get_by_label("Comment on line 1", exact=True).press("ArrowDown")
    page.keyboard.press("Enter")
    editor.fill("Unused.")
    expect(overall).to_have_value("It does not sort.")
    assert fits_the_screen(page)

    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Save comment").tap()
    sees(page, "You are signed out")
    sign_in(page, address, reviewer)
    page.get_by_role("button", name="submission.zip").scroll_into_view_if_needed()
    expect(editor).to_have_value("Unused.")
    editor.press("Control+Enter")
    expect(saved).to_contain_text("on line 2")

    page.get_by_label("Comment on page 1").tap()
    expect(page.get_by_alt_text("Page 1")).not_to_have_js_property("naturalWidth", 0)
    editor.fill("Prove it.")
    page.reload()
    page.get_by_role("button", name="submission-2.pdf").scroll_into_view_if_needed()
    expect(editor).to_have_value("Prove it.")
    overall.fill("It does not sort.")
    page.get_by_label("Grade", exact=True).fill("4")
    press(page, "Hand in review")
    sees(page, "is in.")

    page.goto(f"{address}work/?file=1&member=2")
    expect(saved.locator(".lines")).to_have_text(["Unused.", "Prove it."])
