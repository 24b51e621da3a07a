import pytest
from playwright.sync_api import expect, sync_playwright

from tests.chromium import launch
from tests.system.server import Server


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as server:
        yield server


@pytest.fixture
def new_page():
    """Open a page in a browser window of its own. A script error or a blocked resource in any fails the test."""
    with sync_playwright() as playwright:
        browser, errors = launch(playwright), []
        expect.set_options(timeout=30_000)

        def open_page(*, phone=False, **options):
            screen = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True} if phone else {}
            page = browser.new_context(timezone_id="Europe/Paris", **screen, **options).new_page()
            page.on("pageerror", lambda error: errors.append(error.message))
            page.on("console", lambda message: message.type == "error" and errors.append(message.text))
            page.on("dialog", lambda dialog: dialog.accept())
            return page

        yield open_page
        error_count = len(errors)
        browser.close()  # dispatches the events that followed the test's last step
    # By then the test may have stopped its server under a page that was still loading an icon.
    assert not [error for index, error in enumerate(errors) if index < error_count or "ERR_CONNECTION" not in error]
