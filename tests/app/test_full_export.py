"""The zip of a course or an assignment."""

import csv
import io
import os
import shlex
import tracemalloc
import zipfile
from decimal import Decimal

import pytest
from click.testing import CliRunner
from django.urls import reverse
from django.utils import timezone

from fairmark.cli import main
from fairmark.courses.models import Assignment
from fairmark.reviews.withdrawing import reviews_withdraw
from fairmark.sheets.zipping import safe_name
from fairmark.submissions.models import File
from fairmark.workflows.dropping import students_drop
from tests.app.cohort import browser, upload


def unzipped(cohort, url):
    return zipfile.ZipFile(io.BytesIO(browser(cohort.instructor).get(url).getvalue()))


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def review_unevenly(cohort, top):
    cohort.start_reviewing()
    cohort.decline(cohort.students[1])
    for number, student in enumerate(cohort.students):
        while review := cohort.claim(student):
            author = cohort.students.index(review.version.sent_by)
            grade = top * Decimal(3 + author % 5 + number % 3) / 10
            cohort.hand_in(review, grade, "-2 for style, " * (number % 2) + "Fine." + " Very." * author)
    for student in cohort.students[:3]:
        cohort.staff_grade(student, top * Decimal("0.45"))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["calibrated", "sabtxt", "vancouver", "mals"])
def test_aggregate_reproduces_a_run_from_the_export(make_cohort, tmp_path, monkeypatch, method):
    """With history on another scale and of the same title, practice, a decline, a withdrawal and a drop."""
    cohort = make_cohort(8, reviews_due=3, top=Decimal(100), method=method)
    review_unevenly(cohort, 100)
    cohort.close().new_assignment(reviews_due=3, method=method)
    review_unevenly(cohort, 10)
    assignment = cohort.assignment
    sample = assignment.samples.create(text="A sample.", grade=4, reasons="Gaps.")
    for number, student in enumerate(cohort.students):
        sample.attempts.create(student=student, grade=5 + number % 4, comment="Hm.", created_at=timezone.now())
    Assignment.objects.filter(pk=assignment.pk).update(has_practice=True)
    withdrawn = assignment.reviews.filter(state="submitted", submission__staff_grade=None).first()
    reviews_withdraw(assignment.reviews.filter(pk=withdrawn.pk))
    students_drop(cohort.course, [cohort.students[-1]], now=timezone.now())
    consensus = {
        str(pk): float(grade) for pk, grade in cohort.close().run().results.values_list("submission", "consensus")
    }

    monkeypatch.chdir(tmp_path)
    for url in (cohort.url("assignment-export"), reverse("course-export", args=[cohort.course.pk])):
        unzipped(cohort, url).extractall()
        command = (tmp_path / "README.txt").read_text().split("    fairmark ")[-1]
        printed = rows(CliRunner().invoke(main, shlex.split(command)).stdout)
        from_file = {row["submission"]: row["grade"] for row in printed if row["assignment"] == "02 Induction"}
        assert {pk: float(from_file[pk]) for pk in consensus} == pytest.approx(consensus, abs=1e-6)
    assert [row["reviewer"] for row in rows((tmp_path / "withdrawn.csv").read_text())] == [str(withdrawn.reviewer_id)]


def test_it_holds_the_originals_under_safe_names_and_the_published_grades(make_cohort):
    cohort = make_cohort(2, title="../Essay: one", review_percent=0)
    ada, ben = cohort.students
    cohort.submit(ada, "First try.")
    version = cohort.submit(ada, "Typed.", upload("a.jpg", b"one"), upload("A.jpg", b"two"), upload("b.txt", b"three"))
    File.objects.filter(name="b.txt").update(name="..\\../etc/passwd")
    cohort.start_reviewing([ben]).review_all().close().run()
    cohort.publish()
    cohort.press("ruling", ada.pk, kind="override", grade=1)

    archive = unzipped(cohort, cohort.url("assignment-export"))
    folder = f"submissions/01 .._Essay_ one/{version.submission_id} {ada.login}/"
    assert {name.removeprefix(folder): archive.read(name) for name in archive.namelist() if folder in name} == {
        "version 2/a.jpg": b"one",
        "version 2/A (2).jpg": b"two",
        "version 2/_.._etc_passwd": b"three",
        "version 2/typed text.md": b"Typed.",
    }
    assert [row["final_grade"] for row in rows(archive.read("grades.csv").decode())] == ["7.00", "7.00"]
    scores = rows(archive.read("scores.csv").decode())
    assert [(row["criterion"], row["points"], row["out_of"]) for row in scores] == [("Overall", "7", "10")] * 2


@pytest.mark.parametrize(
    ("name", "safe"),
    [("..", "_"), ("nul.txt", "_nul.txt"), ("a\u202efdp.exe", "a_fdp.exe"), ("é" * 200 + ".pdf", "é" * 38 + ".pdf")],
)
def test_names_are_made_safe(name, safe):
    assert safe_name(name) == safe


@pytest.mark.slow
def test_memory_does_not_grow_with_the_files(make_cohort):
    cohort = make_cohort(4)
    for student in cohort.students:
        cohort.submit(student, "", upload("data.bin", os.urandom(3_000_000)))
    response = browser(cohort.instructor).get(cohort.url("assignment-export"))
    tracemalloc.start()
    sent = sum(map(len, response.streaming_content))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sent > 12_000_000
    assert peak < 2_500_000


def test_work_whose_authors_have_left_it_keeps_an_id_of_its_own_in_the_reviews_file(make_cohort):
    cohort = make_cohort(3).start_reviewing().review_all()
    cohort.assignment.team_members.filter(student__in=cohort.students[:2]).delete()
    named = {row["submission"] for row in rows(browser(cohort.instructor).get(cohort.url("reviews-csv")).text)}
    assert len(named - {""}) == 3


def test_r23_it_holds_the_comments_on_lines_as_text(make_cohort):
    cohort = make_cohort(2).start_reviewing()
    review = cohort.review(cohort.students[0])
    sent = {"key": "a" * 32, "revision": 0, "file": 0, "member": 0, "first": 1, "last": 1, "text": "-2 for this"}
    browser(review.reviewer).post(reverse("line-comment", args=[review.pk]), sent)
    [row] = rows(unzipped(cohort, cohort.url("assignment-export")).read("lines.csv").decode())
    assert (row["reviewer"], row["place"], row["comment"]) == (str(review.reviewer_id), "line 1", "'-2 for this")
