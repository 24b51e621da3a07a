import io
import re
import zipfile

import pytest
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.courses.models import Enrolment
from fairmark.grading.draft import draft_of
from fairmark.grading.models import Publication
from fairmark.reviews.models import Review
from tests.app.cohort import browser, csv_rows, words


@pytest.fixture
def cohort(make_cohort):
    """The work is graded 5, 6, 7 and 8, by reviewers who all agree."""
    cohort = make_cohort(4).start_reviewing().review_all(lambda reviewer, author: 5 + author).close()
    cohort.run()
    return cohort


def test_student_sees_nothing_before_publication_and_the_reckoning_after(cohort):
    student = cohort.students[1]
    assert "7.00" not in cohort.page(student) + words(browser(student).get("/"))
    assert "Clear enough" not in cohort.page(student)

    cohort.publish()

    page = cohort.page(student)
    assert "Your grade 7.00 out of 10" in page
    assert "Your work: 6.00 out of 10, which counts for 75% Your grade is the average" in page
    assert "You did all your reviews. 10.00 × 25% 2.50 Together 7.00" in page
    assert page.count("Clear enough.") == 3


def test_publication_is_frozen_until_published_again_and_the_preview_shows_who_moves(cohort):
    cohort.press("anchor-add", crowd_grade=0, final_grade=0)
    cohort.publish()
    before = cohort.grades("published-csv")
    first, second = cohort.students[:2]
    cohort.press("ruling", first.pk, kind="override", grade=9, reason="For the alternative proof")
    cohort.staff_grade(second, 6, "A later remark")
    cohort.run()

    assert cohort.grades("published-csv") == before
    assert "Your grade 6.25" in cohort.page(first)
    assert "A later remark" not in cohort.page(second)
    preview = cohort.page(cohort.instructor, "publish")
    assert "2 grades would change" in preview
    assert f"{first.name} Your note changes 6.25 9.00 Overridden" in preview
    assert f"{second.name} The staff comment changes The calculation changes 7.00 7.00" in preview

    cohort.publish()
    assert "Your grade 9.00" in cohort.page(first)
    assert "For the alternative proof" in cohort.page(first)
    assert "A later remark" in cohort.page(second)
    assert [publication.grades.count() for publication in Publication.objects.all()] == [4, 4]


def test_only_what_was_previewed_is_published_and_only_once(cohort):
    previewed = draft_of(cohort.assignment).key
    cohort.press("anchor-add", crowd_grade=5, final_grade=9)
    assert "changed after you opened the preview" in words(cohort.press("publish", key=previewed))
    assert not Publication.objects.exists()

    key = draft_of(cohort.assignment).key
    for _ in range(2):
        assert "These grades are published" in words(cohort.press("publish", key=key))
    assert Publication.objects.count() == 1


def test_open_reviewing_or_a_dated_run_cannot_be_published(make_cohort):
    cohort = make_cohort(2).start_reviewing().review_all()
    cohort.run()
    with pytest.raises(Refused, match="once reviewing has closed"):
        cohort.publish()
    cohort.close().staff_grade(cohort.students[0], 3)
    with pytest.raises(Refused, match="out of date"):
        cohort.publish()
    cohort.run("median")
    with pytest.raises(Refused, match="out of date"):
        cohort.publish()


def test_nobody_is_missing_while_submissions_are_open(make_cohort):
    cohort = make_cohort(2)
    cohort.run()
    assert "handed in nothing" not in cohort.page(cohort.instructor, "publish")
    assert "can still be handed in" in words(cohort.press("rule-missing", kind="excused"))
    assert not cohort.assignment.rulings.exists()


def test_missing_zero_excused_and_pending_stay_apart(make_cohort):
    cohort = make_cohort(4, reviews_due=1)
    reviewed, unreviewed, reviewer, excused = cohort.students
    cohort.start_reviewing([reviewed, unreviewed])
    if cohort.review(reviewer).version.sent_by != reviewed:
        reviewed, unreviewed = cohort.students[:2] = unreviewed, reviewed
    cohort.close().run()
    with pytest.raises(Refused, match="handed in nothing"):
        cohort.publish()
    assert "handed in work" in words(cohort.press("ruling", unreviewed.pk, kind="zero"))

    cohort.press("anchor-add", crowd_grade=0, final_grade=6)
    cohort.press("ruling", excused.pk, kind="excused")
    cohort.press("rule-missing", kind="zero")
    cohort.publish()

    assert cohort.column("status", "published-csv") == ["graded", "pending", "zero", "excused"]
    assert cohort.column("final_grade", "published-csv") == ["8.10", "", "2.50", ""]
    assert "still to come" in cohort.page(unreviewed)
    assert "You are excused" in cohort.page(excused)
    assert "counted that as 0" in cohort.page(reviewer)
    assert "You joined after" in cohort.page(cohort.enrol("Late Comer"))


def test_a_reviewer_whose_author_has_left_is_not_told_that_they_graded_nothing(make_cohort):
    cohort = make_cohort(3, reviews_due=1)
    author, grader, decliner = cohort.students
    cohort.start_reviewing([author]).review(grader)
    cohort.decline(decliner)
    cohort.close()
    Enrolment.objects.filter(pk=author.pk).update(dropped_at=timezone.now())
    cohort.run()
    cohort.press("rule-missing", kind="zero")
    cohort.publish()
    assert "You graded nothing" not in cohort.page(grader)
    assert "You graded nothing" in cohort.page(decliner)


def test_preview_shows_the_gap_to_staff_and_offers_the_shift(cohort):
    cohort.staff_grade(cohort.students[0], 4)
    cohort.staff_grade(cohort.students[1], 4)
    cohort.run()
    assert "staff differ from peers by −1.50" in cohort.page(cohort.instructor, "publish")
    assert cohort.column("consensus") == ["4.00", "4.00", "7.00", "8.00"]

    cohort.press("shift")
    cohort.run()
    cohort.publish()

    assert cohort.column("consensus") == ["4.00", "4.00", "5.50", "6.50"]
    assert "moved by −1.50" in cohort.page(cohort.students[2])


def test_r14_no_reviewer_can_be_found_on_anything_the_author_sees(cohort):
    cohort.publish()
    author, *reviewers = cohort.students
    client, received = browser(author), cohort.submission_of(author).reviews.all()
    seen, waiting, everything = set(), ["/"], ""
    while waiting:
        seen.add(path := waiting.pop())
        response = client.get(path)
        body = response.getvalue()
        if body.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(body))
            body = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
        everything += str(response.headers) + body.decode()
        waiting += set(re.findall(r'<a [^>]*href="(/[^"]*)"', body.decode())) - seen

    assert "Reviewer 3" in everything
    staff_page = cohort.page(cohort.instructor, "submission", received[0].submission_id)
    for reviewer in reviewers:
        assert reviewer.name in staff_page
        assert reviewer.name.split()[-1].lower() not in everything.lower()
    assert not any(str(review.pk) in everything or review.pk.hex in everything for review in received)


@pytest.mark.slow
def test_r15_labels_are_numbered_afresh_and_carry_no_token(make_cohort):
    cohort, orders = make_cohort(4), set()
    for _ in range(12):
        cohort.start_reviewing().review_all(lambda reviewer, author: reviewer).close().run()
        cohort.publish()
        html = browser(cohort.students[0]).get(cohort.url("assignment")).text
        said = html.split("What your reviewers said")[1].split("</ul>")[0]
        labels, by = zip(*re.findall(r'<b>(.*?)</b>\s*<span class="score">(\d)', said), strict=True)
        assert labels == ("Reviewer 1", "Reviewer 2", "Reviewer 3")
        # With the labels taken out, and what is the author's own, every review has the same markup.
        bare = re.sub(rf'{cohort.assignment.pk}|value="\w{{64}}"', "", said)
        assert len({re.sub(r"(?<!\w)[123](?!\w)", "", entry).strip() for entry in bare.split("<li>")[1:]}) == 1
        orders.add(by)
        cohort.new_assignment()
    assert len(orders) > 1  # by chance alone, this fails once in 360 million


def test_r23_exports_keep_text_as_text_and_numbers_as_numbers(make_cohort):
    comments = ["=1+1", "+1 good", "-2 for style", "@author", 'one, "two"\nthree']
    cohort = make_cohort(6, review_percent=0).start_reviewing()
    student = cohort.students[0]
    for comment in comments:
        cohort.review(student, 7, comment)
    author = Review.objects.first().version.sent_by
    type(author).objects.filter(pk=author.pk).update(name="=HYPERLINK(1)")
    cohort.close().run()
    cohort.press("ruling", author.pk, kind="override", grade=5)

    rows = csv_rows(browser(cohort.ta).get(cohort.url("reviews-csv")))
    assert sorted(row["text"] for row in rows) == sorted([*(f"'{text}" for text in comments[:4]), comments[4]])
    row = cohort.grades()[cohort.students.index(author)]
    assert (row["name"], row["adjustment"]) == ("'=HYPERLINK(1)", "-2.00")


def test_history_records_what_staff_did_to_grades(cohort):
    student = cohort.students[0]
    cohort.staff_grade(student, "4.5")
    cohort.press("ruling", student.pk, kind="override", grade=9)
    history = cohort.page(cohort.instructor, "history")
    assert f"Gave 4.5 to the work of {student.name}. Tariq Assistant" in history
    assert f"{student.name}: Give a final grade of 9." in history
