"""A student's whole path by keyboard, and the ranking by mouse and finger, and with no script at all."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.system.keyboard import Keyboard
from tests.system.pages import fill, press, sees, sign_in
from tests.system.server import Server


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("reviewing")) as server:
        demo = server.demo(8)
        yield server.start(), demo


@pytest.fixture
def third_review(site, new_page):
    """A student who has given 8 and 4 has written their third review, and has yet to rank it."""
    server, demo = site
    student, next_review = demo["students"].pop(), f"assignments/{demo['assignments']['reviewing']}/next-review/"

    def open_it(grade, **options):
        for earlier in (8, 4):
            server.call(
                student,
                f"reviews/{server.call(student, next_review, {})['id']}/submit/",
                {"grade": earlier, "comment": "Fine"},
            )
        page = sign_in(new_page(**options), server.url, student)
        press(page, "Start a review")
        fill(page, "Feedback for the author", "My feedback")
        fill(page, "Grade", grade)
        return page

    return open_it


def handle(page, number):
    return page.get_by_role("button", name=f"Move Submission {number}")


def drag_path(page, number, onto):
    """From one row's handle to just above the middle of another row."""
    page.locator(".ranking").evaluate("ranking => ranking.scrollIntoView({block: 'center'})")
    start, end = handle(page, number).bounding_box(), handle(page, onto).bounding_box()
    return [{"x": start["x"] + 10, "y": start["y"] + 20}, {"x": end["x"] + 10, "y": end["y"] + 5}]


def hand_in(page, expected):
    press(page, "Hand in review")
    expect(page.get_by_text("You gave")).to_have_text(
        [f"You gave {grade} · place {place}" for grade, place in expected]
    )


def test_unplaced_review_is_refused_and_can_then_be_dragged(third_review):
    page = third_review(6)
    handle(page, 3).click()  # a click is no drag
    press(page, "Hand in review")
    sees(page, "Give Submission 3 a place")
    expect(page.get_by_label("Feedback for the author")).to_have_value("My feedback")

    start, end = drag_path(page, 3, onto=2)
    page.mouse.move(**start)
    page.mouse.down()
    page.mouse.move(**end, steps=4)
    page.mouse.up()
    hand_in(page, [(8, 1), (4, 3), (6, 2)])


def test_tapping_and_dragging_with_a_finger(third_review):
    page = third_review(6, phone=True)
    page.get_by_role("button", name="Place here, last").tap()
    handle(page, 3).tap()
    page.get_by_role("button", name="Place here, above Submission 1").tap()
    expect(page.locator(".ranked").first).to_contain_text("Submission 3")

    start, end = drag_path(page, 3, onto=2)
    touch = page.context.new_cdp_session(page)
    for kind, points in [("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])]:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.locator(".ranked").nth(1)).to_contain_text("Submission 3")
    expect(page.locator(".slot")).to_have_count(0)
    page.get_by_label("Grade", exact=True).press("Enter")
    sees(page, "You gave 6 · place 2")


def test_numbers_rank_without_scripts(third_review):
    page = third_review(1, java_script_enabled=False)
    page.get_by_label("Place of Submission 3").fill("3")
    hand_in(page, [(8, 1), (4, 2), (1, 3)])


def test_a_student_does_everything_by_keyboard(site, new_page):
    server, demo = site
    teacher, (student, *classmates) = demo["instructor"], demo["students"][:5]
    soon = datetime.now(UTC) + timedelta(days=1)
    dates = {"submissions_close_at": soon.isoformat(), "reviews_close_at": (soon + timedelta(days=1)).isoformat()}
    settings = {"title": "Primes", "reviews_due": 4, "method": "mean", **dates}
    assignment = server.call(teacher, f"courses/{demo['course']}/assignments/", settings)
    here = f"assignments/{assignment['id']}"
    server.call(teacher, f"{here}/samples/", {"text": "2, 3, 4", "grade": 6, "reasons": "Four is not prime."})
    for classmate in classmates:
        server.call(classmate, f"{here}/submission/", {"text": "2, 3, 5\n\n7, 9, 11"})

    page = new_page(viewport={"width": 390, "height": 844})
    keys = Keyboard(page)
    page.goto(f"{server.url}/{here}/")
    keys.write("Email address", student["login"])
    keys.write("Password", student["password"])
    keys.go("Sign in")
    keys.go("Hand in your work", "link")
    keys.write("Your text", "2, 3, 5, 7, 11")
    keys.hears("Draft saved")
    with page.expect_file_chooser() as chooser:
        keys.reach(page.get_by_label("Attach files"))
        keys.press("Space")
    chooser.value.set_files({"name": "proof.txt", "mimeType": "text/plain", "buffer": b"By trial division."})
    keys.go("Hand in")
    sees(page, "proof.txt")

    server.call(teacher, f"{here}/end-phase/", {"phase": "submitting"})
    page.reload()
    practise(keys)
    comment_on_a_line(keys)
    score(keys, 8)
    keys.go("Hand in review")
    keys.go("Start a review")
    score(keys, 4)
    keys.use("Place here, last")
    keys.hears("Submission 2 is in place 2 of 2.")
    keys.go("Hand in review")
    rank_with_a_tie_and_a_change_of_mind(keys)
    keys.go("Start a review")
    keys.go("I cannot review this", "link")
    keys.write("Why can you not review it?", "I can tell whose it is.")
    keys.go("Decline")
    sees(page, "You have finished your reviews")

    review_and_publish(server, teacher, classmates, here)
    page.reload()
    sees(page, "Your work: 7.00 out of 10")
    keys.use("Helpful")
    expect(page.get_by_role("button", pressed=True)).to_be_focused()
    keys.hears("Saved")
    keys.go("Ask staff to look again", "link")
    keys.write("What did your reviewers miss or get wrong?", "All five are prime.")
    keys.go("Send appeal")
    sees(page, "Staff have not answered yet")


def practise(keys):
    keys.go("Start a practice review")
    keys.write("The feedback that you would give", "Four is even.")
    keys.write("Grade", 5)
    keys.go("Compare with staff")
    sees(keys.page, "Four is not prime.")
    keys.go("Carry on", "link")


def comment_on_a_line(keys):
    keys.go("Start a review")
    keys.reach(keys.page.get_by_label("Comment on line 1", exact=True))
    keys.press("End")
    keys.press("Enter")
    keys.write("Your comment on these lines", "Nine is not prime.")
    keys.use("Save comment")
    expect(keys.page.locator(".comment:not(.editor)")).to_contain_text("on line 3")


def score(keys, grade):
    keys.write("Feedback for the author", "Check each number.")
    keys.write("Grade", grade)


def rank_with_a_tie_and_a_change_of_mind(keys):
    page = keys.page
    keys.go("Start a review")
    score(keys, 8)
    keys.reach(handle(page, 3))
    keys.press("ArrowDown")
    keys.press("ArrowDown")
    keys.hears("Submission 3 is in place 2 of 3.")
    keys.reach(page.get_by_role("checkbox", name="Tied with the one above"))
    keys.press("Space")
    keys.write("Grade for Submission 2", 9)
    keys.go("Hand in review")
    expect(page.get_by_role("alert").filter(has_text="did not rank it higher")).to_be_focused()

    keys.reach(handle(page, 2))
    keys.press("ArrowUp")
    keys.press("ArrowUp")
    sees(page, "Draft saved")
    page.goto(page.url)  # the draft has the ranking
    keys.go("Hand in review")
    expect(page.get_by_text("· place")).to_have_text(
        [f"You gave {one}" for one in ("8 · place 2", "9 · place 1", "8 · place 2")]
    )


def review_and_publish(server, teacher, students, here):
    [sample] = server.call(teacher, f"{here}/samples/")["results"]
    for student in students:
        server.call(student, f"{here}/samples/{sample['id']}/attempt/", {"grade": 6, "comment": "Nearly"})
        while review := server.call(student, f"{here}/next-review/", {}):
            server.call(student, f"reviews/{review['id']}/submit/", {"grade": 7, "comment": "Fine"})
    server.call(teacher, f"{here}/rulings/missing/", {"kind": "excused"})
    server.call(teacher, f"{here}/end-phase/", {"phase": "reviewing"})
    server.wait_for_run(teacher, server.call(teacher, f"{here}/runs/", {}))
    server.call(teacher, f"{here}/publications/", {"key": server.call(teacher, f"{here}/publications/preview/")["key"]})
