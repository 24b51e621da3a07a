"""An instructor runs an assignment from an empty installation to published grades, in real browsers."""

import csv
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.system.pages import fill, fits_the_screen, follow, press, sees, sign_up

# Each student's work says what it is worth, and reviewers give it that.
WORTH = {"Ada Okoro": 9, "Ben Lindqvist": 7, "Chen Wei": 5, "Dara Quinn": None}


def test_whole_story(server, new_page, tmp_path):
    server.start()
    setup_link = re.search(r"http\S+/setup/\S+", server.printed)[0]
    teacher = sign_up(new_page(), setup_link, "Ines Teacher", "Create account", "ines@uni.example")
    students, assistant = enrol(teacher, new_page)
    set_assignment(teacher)
    hand_in(students, tmp_path)

    teacher.reload()
    sees(teacher, "Handed in 4 of 5")
    press(teacher, "Start reviewing now")
    for name in WORTH:
        review_all(students[name])
    teacher.reload()
    sees(teacher, "Finished reviewing 4 of 5")
    follow(teacher, "Progress")
    follow(teacher, "Declines")
    sees(teacher, "The file is garbled")
    follow(teacher, "Overview")
    press(teacher, "Close reviewing now")
    follow(teacher, "Check the grades")
    sees(teacher, "Computed with Mean")
    expect(row(teacher, "Dara Quinn")).to_contain_text("Still to come")

    grade_the_queue(assistant)
    curve(teacher)
    publish(teacher)
    ada = students["Ada Okoro"]
    ada.reload()
    sees(ada, "Your grade 9.75 out of 10")
    sees(ada, "Your work: 9.00 out of 10")
    sees(ada, "Reviewer 3 9 A fair attempt.")
    assert not any(name in ada.content() for name in WORTH if name != "Ada Okoro")
    assert fits_the_screen(ada)

    publish_an_override(teacher, students["Chen Wei"])
    with teacher.expect_download() as download:
        follow(teacher, "Download published grades")
    rows = csv.DictReader(Path(download.value.path()).read_text().splitlines())
    assert {row["name"]: row["final_grade"] for row in rows} == {
        "Ada Okoro": "9.75",
        "Ben Lindqvist": "8.38",
        "Chen Wei": "7.20",
        "Dara Quinn": "5.32",
        "Eli Absent": "",
    }
    press(teacher, "Sign out")
    teacher.evaluate("history.back()")
    expect(teacher).to_have_url(re.compile(r"/sign-in/\?next=.*publish"))
    assert "Traceback" not in server.printed


def row(page, name):
    return page.get_by_role("row").filter(has_text=name)


def enrol(teacher, new_page):
    fill(teacher, "Title", "Proofs")
    expect(teacher.get_by_label("Time zone")).to_have_value("Europe/Paris")
    press(teacher, "Create course")
    fill(
        teacher,
        "Or paste",
        "Ada Okoro <ada@uni.example>\nben@uni.example, chen@uni.example\nEli Absent <eli@uni.example>",
    )
    press(teacher, "Preview")
    press(teacher, "Import")
    teacher.get_by_text("Add staff").click()
    fill(teacher, "Email addresses", "tariq@uni.example")
    teacher.get_by_label("Add them as").select_option("Teaching assistant")
    press(teacher, "Add people")

    def join(name, **screen):
        link = teacher.get_by_label(f"Personal link for {name.split()[0].lower()}@").input_value()
        return sign_up(new_page(**screen), link, name, "Join the course")

    students = {
        "Ada Okoro": join("Ada Okoro", phone=True),
        "Ben Lindqvist": join("Ben Lindqvist"),
        "Chen Wei": join("Chen Wei"),
    }
    assistant = join("Tariq Assistant")
    press(teacher, "Create a join link")
    link = teacher.get_by_label("Join link").input_value()
    students["Dara Quinn"] = sign_up(new_page(), link, "Dara Quinn", "Ask to join", "dara@uni.example")
    sees(students["Dara Quinn"], "once the instructor approves")
    teacher.reload()
    press(teacher, "Approve ticked")
    press(teacher, "Revoke the link")
    return students, assistant


def set_assignment(teacher):
    follow(teacher, "Assignments")
    follow(teacher, "New assignment")
    fill(teacher, "Title", "Induction")
    fill(teacher, "Instructions", "Prove **the lemma**.")
    teacher.get_by_text("Reviews and grades").click()
    fill(teacher, "Reviews by each student", 3)
    teacher.get_by_label("How reviews become a grade").select_option("mean")
    teacher.get_by_label("How reviewing is graded").select_option("crowdgrader")
    press(teacher, "Create assignment")
    expect(teacher.locator("strong")).to_have_text("the lemma")
    sees(teacher, "23:59 CE")


def hand_in(students, folder):
    for name, page in students.items():
        essay = folder / f"{name}.txt"
        essay.write_text("An invented essay.")
        page.reload()
        follow(page, "Hand in your work")
        fill(page, "Your text", "A first draft")
        page.get_by_label("Attach files").set_input_files(essay)
        assert fits_the_screen(page)
        press(page, "Hand in")
        follow(page, "Replace your work")
        fill(page, "Your text", f"Worth {WORTH[name]}")
        press(page, "Hand in")
        sees(page, "Version 2")
        sees(page, essay.name)


def review_all(page):
    page.reload()
    given = []
    for _ in range(3):
        press(page, "Start a review")
        with page.expect_download() as download:
            page.get_by_role("group", name="submission.txt").get_by_role("link", name="Download").click()
        assert download.value.suggested_filename == "submission.txt"
        worth = page.locator(".work").first.inner_text().strip().removeprefix("Worth ")
        if worth == "None":
            page.get_by_text("I cannot review this").click()
            fill(page, "Why can you not review it?", "The file is garbled")
            press(page, "Decline")
            continue
        fill(page, "Feedback for the author", "A fair attempt.")
        fill(page, "Grade", worth)
        if given:
            page.get_by_role("button", name="Place here").nth(sum(grade > worth for grade in given)).click()
        assert fits_the_screen(page)
        press(page, "Hand in review")
        given.append(worth)
    sees(page, "You have finished your reviews")


def grade_the_queue(assistant):
    assistant.reload()
    follow(assistant, "Induction")
    assistant.get_by_role("link", name="Waiting for staff 1").click()
    follow(assistant, "Dara Quinn")
    fill(assistant, "Grade", 3)
    press(assistant, "Save grade")
    sees(assistant, "Saved the grade")


def curve(teacher):
    teacher.reload()
    sees(teacher, "have changed since")
    press(teacher, "Compute again")
    expect(row(teacher, "Dara Quinn")).to_contain_text("4.75")

    def anchor(name, grade):
        fill(teacher, f"Anchor for {name}", grade)
        teacher.keyboard.press("Enter")

    anchor("Ada Okoro", 9.75)
    anchor("Chen Wei", 7)
    expect(row(teacher, "Ben Lindqvist")).to_contain_text("8.38")  # halfway, with no reload
    anchor("Ben Lindqvist", 6)
    expect(teacher.get_by_role("alert")).to_contain_text("reverse the order")
    expect(teacher.get_by_label("Anchor for Ben Lindqvist")).to_have_value("")
    expect(teacher.locator(".chart circle")).to_have_count(4)


def publish(teacher):
    follow(teacher, "Preview and publish")
    expect(teacher.get_by_role("button", name="Publish grades")).to_be_disabled()
    press(teacher, "Excuse them")
    press(teacher, "Publish grades")
    sees(teacher, "These grades are published")


def publish_an_override(teacher, student):
    follow(teacher, "Grades")
    row(teacher, "Chen Wei").get_by_title("Override or excuse").click()
    teacher.get_by_label("Give a final grade").check()
    fill(teacher, "Final grade", 7.2)
    press(teacher, "Save")
    student.reload()
    sees(student, "Your grade 7.00")
    follow(teacher, "Publish")
    sees(teacher, "1 grade would change")
    press(teacher, "Publish again")
    student.reload()
    sees(student, "Your grade 7.20")
