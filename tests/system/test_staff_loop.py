"""Spot checks by two people at once, and an appeal from request to answer."""

from playwright.sync_api import expect

from tests.system.pages import fill, fits_the_screen, follow, press, sees, sign_in


def test_two_assistants_share_the_queue_by_keyboard(server, new_page):
    demo = server.demo(20)
    assignment = f"assignments/{demo['assignments']['grading']}"
    server.start()
    owner = sign_in(new_page(), f"{server.url}/{assignment}/settings/", demo["instructor"])
    owner.get_by_text("Spot checks and appeals").click()
    fill(owner, "Share of the work to spot-check (%)", 35)
    press(owner, "Save")
    one, other = (sign_in(new_page(), f"{server.url}/{assignment}/checks/", demo["tas"][n]) for n in (0, 1))
    sees(one, "3 of 7 checked")
    seen = []

    def arrives_at_new_work(page):
        expect(page.get_by_label("Grade", exact=True)).to_be_focused()
        expect(page.get_by_label("Grade", exact=True)).to_have_value("")
        expect(page.locator("[data-rateable]")).to_have_count(0)
        receipt = page.locator(".receipt").inner_text()
        assert receipt not in seen
        seen.append(receipt)

    for page in (one, other):
        page.get_by_role("button", name="Take the next check").click(no_wait_after=True)
    for page in (one, other):
        arrives_at_new_work(page)

    one.keyboard.type("7\n")
    expect(one.locator("[data-rateable]").first).to_be_focused()
    rated = one.url
    with one.expect_navigation():
        one.keyboard.type("810j3n")
    arrives_at_new_work(one)

    other.keyboard.type("4")
    with other.expect_navigation():
        other.keyboard.press("Control+Enter")
    arrives_at_new_work(other)

    for page in (one, other):
        page.keyboard.type("6")
        page.keyboard.press("Control+Enter")
        sees(page, "nothing more in the queue")
    sees(other, "7 of 7 checked")
    one.goto(rated)
    assert [menu.input_value() for menu in one.locator("[name=rating]").all()] == ["8", "10", "", "3", ""]


def test_appeal_from_request_to_answer(server, new_page):
    demo = server.demo(8)
    staff, assignment = demo["instructor"], f"assignments/{demo['assignments']['published']}"
    url = f"{server.start().url}/{assignment}/"
    student, classmate = (sign_in(new_page(phone=True), url, demo["students"][n]) for n in (-1, -2))
    before, unmoved = student.locator(".big").inner_text(), classmate.locator(".sum").inner_text()

    student.get_by_role("button", name="Helpful").first.click()
    expect(student.get_by_role("button", pressed=True)).to_be_focused()
    assert fits_the_screen(student)
    follow(student, "Ask staff to look again")
    fill(student, "What did your reviewers miss or get wrong?", "My invariant covers the empty array.")
    press(student, "Send appeal")
    sees(student, "Staff have not answered yet")

    teacher = sign_in(new_page(), url, staff)
    follow(teacher, "Appeals")
    follow(teacher, demo["students"][-1]["name"])
    sees(teacher, "covers the empty array")
    sees(teacher, "Found helpful")
    fill(teacher, "Your answer", "So it does.")
    fill(teacher, "New grade for the work", 9.9)
    press(teacher, "Send answer")
    sees(teacher, "Not sent yet")
    press(teacher, "Confirm and send")

    for page in (student, classmate):
        page.reload()
    sees(student, "Your work: 9.90 out of 10")
    sees(student, "So it does.")
    assert student.locator(".big").inner_text() != before
    assert classmate.locator(".sum").inner_text() == unmoved
