"""A rubric is set and scored, and the draft outlives everything that happens to its tab (R9, R10)."""

from playwright.sync_api import expect

from tests.system.pages import fill, fits_the_screen, press, sees, sign_in

FEEDBACK = "Feedback for the author"


def another_tab(page, url):
    """Refused and offline requests are meant here, so only script errors fail the test."""
    tab = page.context.new_page()
    tab.on("pageerror", lambda error: page.evaluate("message => console.error(message)", error.message))
    tab.on("dialog", lambda dialog: dialog.accept())
    tab.goto(url)
    return tab


def cut_off(tab):
    """Until it is reloaded. The browser's offline mode can let the last save of a closing page through."""
    tab.evaluate("() => { window.fetch = () => Promise.reject(new TypeError('Failed to fetch')); }")


def holds(page, text):
    expect(page.get_by_label(FEEDBACK)).to_have_value(text)


def test_rubric_is_scored_and_the_draft_survives(server, new_page):
    demo = server.demo(4)
    student, assignment = demo["students"][0], f"{server.start().url}/assignments/{demo['assignments']['reviewing']}/"
    staff = sign_in(new_page(java_script_enabled=False), f"{assignment}rubric/", demo["instructor"])
    for number, (title, points) in enumerate([("Logic", 4), ("Clarity", 8)], 1):
        press(staff, "Add a criterion")
        row = staff.get_by_role("region", name=f"Criterion {number}")
        fill(row, "Title", title)
        fill(row, "Points", points)
    row.get_by_text("Describe levels").click()
    fill(row, "Levels", "8 Clear: reads at once\n2 Murky")
    row.get_by_label("Title").press("Enter")
    sees(staff, "The rubric has been saved")

    home = sign_in(new_page(phone=True), assignment, student)
    press(home, "Start a review")
    url, context = home.url, home.context
    home.goto(assignment)
    tab, older = another_tab(home, url), another_tab(home, url)
    fill(tab, "Logic", 1)
    tab.get_by_label("Clear").check()
    fill(tab, FEEDBACK, "First words")
    sees(tab, "7.5 out of 10")
    sees(tab, "Draft saved")
    assert fits_the_screen(tab)

    fill(older, FEEDBACK, "From an older tab")
    sees(older, "A newer draft was saved")
    press(older, "Load the newer one")
    holds(older, "First words")
    older.close()

    cut_off(tab)
    fill(tab, FEEDBACK, "Typed in a tunnel")
    sees(tab, "This device keeps your text")
    kept = tab.evaluate("Object.entries(localStorage).filter(([name]) => name.startsWith('unsent')).map(([, v]) => v)")
    assert len(kept) == 1
    assert "tunnel" not in tab.evaluate("kept => kept + atob(JSON.parse(kept).sealed)", kept[0])
    tab.close()
    tab = another_tab(home, url)
    holds(tab, "Typed in a tunnel")
    sees(tab, "Draft saved")

    context.clear_cookies()
    fill(tab, FEEDBACK, "Finished while signed out")
    press(tab, "Hand in review")
    sees(tab, "Not handed in yet")
    fill(tab, "Email address", student["login"])
    fill(tab, "Password", student["password"])
    press(tab, "Sign in")
    holds(tab, "Finished while signed out")
    expect(tab.get_by_label("Clear")).to_be_checked()

    sign_in(home, f"{server.url}/sign-in/", student)  # which changes the CSRF token
    press(tab, "Hand in review")
    sees(tab, "You gave 7.5 · place 1")

    press(tab, "Start a review")
    fill(tab, "Logic", 4)
    tab.get_by_label("Clear").check()
    expect(tab.locator(".ranked").first).to_contain_text("Submission 2")
    tab.get_by_label("Murky").check()
    expect(tab.locator(".ranked").last).to_contain_text("Submission 2")
    tab.get_by_label("Clear").check()
    fill(tab, "Logic", 1)  # the first review's total, so the student orders the two
    sees(tab, "Draft saved")
    cut_off(tab)
    tab.get_by_role("button", name="Move Submission 2").press("ArrowUp")
    sees(tab, "This device keeps your text")
    tab.reload()
    expect(tab.locator(".ranked").first).to_contain_text("Submission 2")
    expect(tab.locator(".place b")).to_have_text(["1", "2"])

    fill(tab, FEEDBACK, "Left on a shared computer")
    press(home, "Sign out")
    expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()
    sign_in(tab, tab.url, student)
    holds(tab, "Left on a shared computer")
    press(tab, "Hand in review")
    sees(tab, "You gave 7.5 · place 2")
