"""From the one-time link to a live assignment, by what each page offers next."""

import re

from playwright.sync_api import expect

from tests.system.pages import fill, follow, press, sees, sign_up

# Invented people, as Canvas exports its gradebook.
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Essay 1 (88101)
    Points Possible,,,,,20.00
"Okoro, Ada",50112,0041207,ada@example.edu,WRIT 101-001,
"Brändli, Zoë",50113,0041208,zoe@example.edu,WRIT 101-002,
"""


def test_first_run_and_a_preview(server, new_page):
    page = new_page()
    setup_link = re.search(r"http\S+/setup/\S+", server.start().printed)[0]
    sign_up(page, setup_link, "Ines Teacher", "Create account", "ines@uni.example")

    def go_on(label):
        first = page.locator("main .primary").first
        expect(first).to_have_text(label)
        with page.expect_navigation():
            first.click()

    fill(page, "Title", "Programming")
    go_on("Create course")
    roster = {"name": "canvas.csv", "mimeType": "text/csv", "buffer": CANVAS.encode()}
    page.get_by_label("A class list").set_input_files(roster)
    go_on("Preview")
    go_on("Import")
    sees(page, "Next, set an assignment")
    follow(page, "New assignment")
    fill(page, "Title", "Sorting")
    page.get_by_role("radio", name="Code").check()
    go_on("Create assignment")
    sees(page, "Students are handing in their work")
    sees(page, "2 students have not joined yet")

    overview = page.url
    follow(page, "Preview as a student")
    follow(page, "Hand in your work")
    fill(page, "Your text", "print(sorted(input()))")
    press(page, "Hand in")
    sees(page, "nothing was sent")
    follow(page, "Reviewing")
    press(page, "Start a review")
    sees(page, "It does all that was asked")
    follow(page, "Leave the preview")
    expect(page).to_have_url(overview)
    sees(page, "Handed in 0 of 2")
