"""Work shown in the page, and comments on its lines."""

import re
import shutil
import uuid
from datetime import UTC, datetime, timedelta
from threading import Semaphore
from unittest.mock import Mock

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from fairmark.common.outages import StorageFailure
from fairmark.common.storage import Folder
from fairmark.confined import TooHard
from fairmark.jobs.models import Job
from fairmark.jobs.running import job_run
from fairmark.reviews.models import Review
from fairmark.reviews.withdrawing import reviews_withdraw
from fairmark.submissions.models import Version
from fairmark.viewer import services, store
from fairmark.viewer.erasing import traces_erase
from fairmark.viewer.models import LineComment
from fairmark.viewer.rendering import isolation
from fairmark.workflows.handing_in import work_hand_in
from tests.app.cohort import browser, upload, words
from tests.viewed_files import pdf, zipped

TEXT = "Let n be even.\nThen n is 2k.\nSo its square is even."


@pytest.fixture(autouse=True)
def renderings(settings):
    folder = settings.DATA_DIR / "renderings"
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def clean():
    for job in Job.objects.filter(kind="clean"):
        job_run(job.pk)


@pytest.fixture
def reviewing(make_cohort):
    """Make a class in which only the first student has handed in, and open a review for each of the others."""

    def make(text=TEXT, *uploads, reviewers=1, is_cleaned=True):
        cohort = make_cohort(1 + reviewers)
        work_hand_in(cohort.seat(cohort.students[0]), text=text, uploads=uploads, now=timezone.now())
        if is_cleaned:
            clean()
        cohort.start_reviewing([])
        return cohort, *(cohort.claim(student) for student in cohort.students[1:])

    return make


def look(review, route="review-work", **query):
    return browser(review.reviewer).get(reverse(route, args=[review.pk]), query)


def comment(review, text="Why?", route="line-comment", **fields):
    sent = {"key": uuid.uuid4(), "revision": 0, "file": 0, "member": 0, "first": 2, "last": 2, "text": text} | fields
    return browser(review.reviewer).post(reverse(route, args=[review.pk]), sent)


def test_the_review_page_never_waits_and_a_part_is_rendered_once(reviewing, renderings, monkeypatch):
    _, review = reviewing("So $n^2$ is even.", upload("a.py", b"import os"))
    page = look(review, "review")
    assert "So $n^2$ is even." in words(page) and page.text.count("data-pending") == 2
    assert not renderings.exists()
    assert "<msup>" in look(review, file=0, alone="").text
    assert '<span class="k">import</span>' in look(review, file=1, alone="").text

    monkeypatch.setattr(isolation, "_admitted", Semaphore(0))  # nothing more can be rendered
    assert "<msup>" in look(review, "review").text
    assert "import os" in words(look(review, file=1, alone=""))
    assert "data-pending" in look(review, file=1, alone="", source="").text


@pytest.mark.slow
def test_one_process_also_makes_what_is_read_next_and_plain_text_needs_none(reviewing, monkeypatch):
    project = zipped({"a.py": "a = 1", "README.md": "Run it"})
    _, review = reviewing("", upload("a.pdf", pdf(*"123456")), upload("b.zip", project), upload("c.txt", b"A lemma"))
    started, output_of = [], isolation.output_of
    monkeypatch.setattr(isolation, "output_of", lambda *given, **named: started.append(1) or output_of(*given, **named))

    look(review, file=1, alone="")
    assert len({look(review, file=1, picture=number).content for number in range(1, 5)}) == 4
    assert len(started) == 1
    assert [look(review, file=1, picture=number).status_code for number in (5, 6)] == [200, 200]
    assert len(started) == 2
    assert "Run it" in words(look(review, file=2, alone=""))
    assert "A lemma" in words(look(review, "review"))
    assert len(started) == 3


def test_the_review_page_opens_while_the_storage_is_down(reviewing, monkeypatch):
    _, review = reviewing("", upload("a.txt", b"A lemma"))
    monkeypatch.setattr(Folder, "_open", Mock(side_effect=StorageFailure))
    assert "data-pending" in look(review, "review").text


def test_a_page_that_ends_the_process_does_not_cost_the_text_that_came_before_it(reviewing, monkeypatch):
    _, review = reviewing("", upload("a.pdf", pdf("A lemma")))
    output_of = isolation.output_of

    def crash_at_the_end(*given, **named):
        raise TooHard(output_of(*given, **named)[:-1])

    monkeypatch.setattr(isolation, "output_of", crash_at_the_end)
    assert "Text of page 1A lemma" in words(look(review, file=1, alone=""))
    assert look(review, file=1, picture=1).status_code == 404


def test_nothing_of_a_file_is_shown_before_it_is_cleaned(reviewing):
    _, review = reviewing("", upload("a.pdf", pdf("A lemma")), is_cleaned=False)
    waiting = look(review, file=1, alone="")
    assert "being made anonymous" in words(waiting) and "data-pending" in waiting.text and "lemma" not in waiting.text
    assert look(review, file=1, picture=1).status_code == 404
    clean()
    assert "A lemma" in words(look(review, file=1, alone=""))
    assert look(review, file=1, picture=1)["Content-Type"] == "image/webp"
    for query in ({"picture": 2}, {"member": 1}, {"member": "x"}, {"file": 2}):
        assert look(review, **{"file": 1} | query).status_code == 404


def test_a_withheld_file_is_shown_to_staff_alone(reviewing):
    cohort, review = reviewing("", upload("a.pdf", pdf("A lemma")), is_cleaned=False)
    Job.objects.update(state=Job.State.FAILED)
    page = words(look(review, file=1))
    assert "only staff can open it" in page and "lemma" not in page
    page = words(browser(cohort.ta).get(cohort.url("version-work", review.version_id), {"file": 1}))
    assert "A lemma" in page and "Not given to reviewers" in page


def test_a_withdrawn_review_no_longer_opens_the_work(reviewing):
    _, review = reviewing()
    reviews_withdraw(Review.objects.all())
    assert look(review, file=0).status_code == 404
    assert comment(review).status_code == 409


def test_r12_addresses_and_headers_carry_only_the_review(reviewing):
    cohort, review = reviewing(TEXT, upload("Okoro_essay.pdf", pdf("A lemma")))
    page, image = look(review, file=1), look(review, file=1, picture=1)
    work = page.text.partition('class="viewer')[2]
    addresses = set(re.findall(r'(?:href|src|data-pending|data-comments)="(/(?!static)[^"]*)', work))
    assert len(addresses) >= 3 and all(address.startswith(f"/reviews/{review.pk}/") for address in addresses)
    assert "Okoro" not in page.text and review.version.files.get().digest not in page.text
    assert not {"ETag", "Last-Modified", "Content-Disposition"} & {*page.headers, *image.headers}

    preview = browser(cohort.students[0]).get(cohort.url("work-preview"), {"file": 1})
    assert words(preview).endswith(words(page).partition("among the numbers.")[2].partition("Save comment")[0].strip())


def test_a_comment_is_saved_once_and_an_older_tab_undoes_nothing(reviewing):
    _, review = reviewing()
    key = uuid.uuid4()
    assert [comment(review, "Why <b>?", key=key, last=3).status_code for _ in range(2)] == [200, 200]
    assert "is even. You on lines 2–3 Edit Delete Why &lt;b&gt;?" in words(look(review, "review"))
    assert comment(review, "Newer", key=key, revision=1).status_code == 200
    for route in ("line-comment", "line-comment-delete"):
        refusal = comment(review, "Older", route, key=key, revision=1)
        assert refusal.status_code == 409 and "“Newer”" in refusal.json()["error"] and refusal.json()["revision"] == 2
    saved = LineComment.objects.get()
    assert (saved.text, saved.quote) == ("Newer", "Then n is 2k.\nSo its square is even.")
    assert [comment(review, route="line-comment-delete", key=key, revision=2).status_code for _ in range(2)] == [
        200
    ] * 2
    assert not LineComment.objects.exists()


def test_comments_have_limits_and_end_with_the_review(reviewing, monkeypatch):
    cohort, review, declined = reviewing(reviewers=2)
    assert "2001 characters" in comment(review, "x" * 2001).json()["error"]
    assert "no such lines" in comment(review, first=4, last=4).json()["error"]
    monkeypatch.setattr(services, "MAX_COMMENTS", 1)
    cohort.hand_in(review, 7)
    assert [comment(review).status_code for _ in range(2)] == [200, 409]
    cohort.decline(declined.reviewer)
    assert "was declined" in comment(declined).json()["error"]
    cohort.close()
    assert "has passed" in comment(review, "Late", key=LineComment.objects.get().key, revision=1).json()["error"]
    page = look(review, "review")
    assert "Why?" in words(page) and "data-comments" not in page.text


def test_a_comment_stays_with_its_file_in_a_zip(reviewing):
    _, review = reviewing("", upload("p.zip", zipped({"a.py": "a = 1\nb = 2", "README.txt": "Run\nit"})))
    assert comment(review, file=1, member=1).status_code == 200
    assert LineComment.objects.get().where == "submission.zip › a.py, line 2"
    first = words(look(review, file=1, alone=""))
    assert "a.py 1 comment" in first and "Runit" in first and "Why?" not in first
    assert "b = 2 You on line 2" in words(look(review, file=1, member=1, alone=""))


def test_r14_r15_who_reads_a_comment_and_under_what_name(reviewing):
    cohort, *reviews = reviewing(reviewers=4)
    author, version = cohort.students[0], reviews[0].version_id
    hidden, first, second, unfinished = sorted(reviews, key=lambda review: review.pk)
    for review, remark in ((second, "Remark B"), (first, "Remark A"), (hidden, "Remark H"), (unfinished, "Remark U")):
        comment(review, remark)
        if review is not unfinished:
            cohort.hand_in(review, 7, f"Overall {remark[-1]}")
    Review.objects.filter(pk=hidden.pk).update(is_hidden=True)
    assert re.findall("Remark .", words(look(first, "review"))) == ["Remark A"]

    cohort.close().run()
    cohort.press("rule-missing", kind="zero")
    assert "Remark" not in cohort.page(author) + cohort.page(author, "work-preview")
    assert browser(author).get(cohort.url("work-commented", version)).status_code == 404
    cohort.publish()
    results, in_place = (
        browser(author).get(url) for url in (cohort.url("assignment"), cohort.url("work-commented", version))
    )
    assert re.search(r"Reviewer 2\D*7 Overall A.*Reviewer 3\D*7 Overall B", words(results))
    assert re.findall("Remark .", words(results)) == ["Remark A", "Remark B"]
    assert "2k. Reviewer 2 on line 2 Remark A Reviewer 3 on line 2 Remark B So its" in words(in_place)
    for review in reviews:
        secrets = (review.reviewer.name, str(review.pk), review.line_comments.get().key.hex)
        assert not any(secret in results.text + in_place.text for secret in secrets)

    staff = cohort.page(cohort.ta, "submission", first.submission_id)
    assert f"{first.reviewer} on line 2 Remark A" in staff and f"{hidden.reviewer} (hidden) on line 2" in staff


def test_a_spot_check_shows_no_comments_until_it_is_graded(reviewing):
    cohort, review = reviewing()
    comment(review)
    cohort.hand_in(review, 7)
    check = review.submission.checks.create(checker=cohort.ta, taken_at=review.assigned_at)
    page = cohort.page(cohort.ta, "check", check.pk)
    assert "Let n be even." in page and "Why?" not in page
    assert "Why?" in words(cohort.press("check", check.pk, by=cohort.ta, grade=6))


def test_more_comments_cost_no_more_queries(reviewing):
    cohort, *reviews = reviewing(reviewers=3)
    client, counts = browser(cohort.ta), []
    for review in reviews:
        comment(review)
        with CaptureQueriesContext(connection) as queries:
            client.get(cohort.url("submission", review.submission_id))
        counts.append(len(queries))
    assert len(set(counts)) == 1


def test_renderings_go_when_they_are_old_or_the_work_is_erased(
    reviewing, renderings, django_capture_on_commit_callbacks
):
    _, review = reviewing("$x$\n$y$")
    comment(review)
    (folder,) = renderings.iterdir()
    made_at = datetime.fromtimestamp(folder.stat().st_mtime, UTC)
    store.renderings_expire(now=made_at + timedelta(days=13))
    assert folder.exists()
    store.renderings_expire(now=made_at + timedelta(days=15))
    assert not folder.exists() and "<math" in look(review, file=0).text
    Version.objects.update(digest="")  # as erasing on another host leaves it
    store.renderings_expire(now=made_at)
    assert not folder.exists() and "<math" in look(review, file=0).text
    with django_capture_on_commit_callbacks(execute=True):
        traces_erase(Version.objects.all())
    assert not folder.exists() and not LineComment.objects.exists()


def test_instructions_have_mathematics(make_cohort):
    cohort = make_cohort(1, instructions=r"Prove $\sqrt2 \notin \mathbb{Q}$.")
    assert "<msqrt>" in browser(cohort.students[0]).get(cohort.url("assignment")).text


def test_a_comment_with_an_impossible_revision_is_refused(make_cohort):
    cohort = make_cohort(2).start_reviewing()
    review = cohort.claim(cohort.students[0])
    sent = {"key": "a" * 32, "revision": 2**31, "file": 0, "member": 0, "first": 1, "last": 1, "text": "Why?"}
    assert browser(review.reviewer).post(reverse("line-comment", args=[review.pk]), sent).status_code == 409
