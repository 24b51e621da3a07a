"""Things that people do in the browser, by the words on the screen."""

from playwright.sync_api import expect

PASSWORD = "lemma-by-lemma"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_load_state()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()
    page.wait_for_load_state()


def fill(page, label, text):
    page.get_by_label(label, exact=True).fill(str(text))


def sees(page, text):
    expect(page.locator("main")).to_contain_text(text, use_inner_text=True)


def sign_in(page, url, person):
    page.goto(url)
    fill(page, "Email address", person["login"])
    fill(page, "Password", person["password"])
    press(page, "Sign in")
    return page


def sign_up(page, link, name, button, login=None):
    page.goto(link)
    fill(page, "Full name", name)
    if login:
        fill(page, "Email address", login)
    fill(page, "Choose a password", PASSWORD)
    press(page, button)
    return page


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
