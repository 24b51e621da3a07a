from datetime import UTC, datetime, timedelta

import pytest
from django.urls import reverse
from lxml import html

from fairmark.common.errors import Refused
from fairmark.common.storage import Folder
from fairmark.submissions import limits
from fairmark.submissions.models import File, Version
from fairmark.workflows.handing_in import work_hand_in
from tests.app.cohort import api, browser, upload, words

FIVE_PM = datetime(2027, 3, 1, 17, tzinfo=UTC)


@pytest.fixture
def uploads_folder(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return lambda: [path for path in tmp_path.rglob("*") if path.is_file()]


def hand_in(cohort, **data):
    return cohort.press("submit", by=cohort.students[0], **data)


def current_files(cohort):
    return {file.name: file.content.read() for file in cohort.submission_of(cohort.students[0]).current.files.all()}


def test_work_gets_a_receipt_and_replacing_it_keeps_every_version(make_cohort):
    cohort = make_cohort(1)
    page = hand_in(cohort, text="  indented\r\nsecond", uploads=[upload("a.pdf", b"A"), upload("b.pdf", b"B")])
    first = Version.objects.get()
    assert f"received Mon 1 Mar 2027, 09:00:00 UTC. Receipt {first.receipt}" in words(page)
    assert first.text == "  indented\nsecond"

    hand_in(cohort, text="Better", kept=first.files.first().key, uploads=upload("c.pdf", b"C"))

    assert current_files(cohort) == {"a.pdf": b"A", "c.pdf": b"C"}
    assert [file.content.read() for file in first.files.all()] == [b"A", b"B"]
    assert Version.objects.get(number=2).receipt != first.receipt


def test_the_pages_script_is_told_to_move_on_and_the_next_page_has_the_receipt(make_cohort):
    cohort = make_cohort(1)
    client = browser(cohort.students[0])
    answer = client.post(cohort.url("submit"), {"uploads": upload("a.txt")}, headers={"HX-Request": "true"})
    assert (answer.status_code, answer["HX-Refresh"]) == (200, "true")
    assert f"Its receipt is {Version.objects.get().receipt}" in words(client.get(cohort.url("assignment")))


def test_the_pages_script_is_led_through_the_sign_in_and_back_to_the_form(make_cohort):
    cohort = make_cohort(1)
    client, address = browser(cohort.students[0]), cohort.url("submit")
    ticket = client.get(address).context["draft"]["ticket"]
    client.logout()
    sent = {"text": "Mine", "uploads": upload("a.txt"), "draft_ticket": ticket}
    answer = client.post(address, sent, headers={"HX-Request": "true"})
    assert answer["HX-Redirect"] == f"{reverse('sign-in')}?next={address}"
    assert "HX-Refresh" not in answer
    assert "Not handed in yet: you were signed out." in words(client.get(answer["HX-Redirect"]))
    assert not Version.objects.exists()


def test_browser_is_told_not_to_restore_the_ticks_of_an_earlier_list_of_files(make_cohort):
    cohort = make_cohort(1)
    hand_in(cohort, uploads=[upload("a.txt", b"A"), upload("b.txt", b"B")])
    page = html.fromstring(browser(cohort.students[0]).get(cohort.url("submit")).text)
    assert page.xpath("//input[@name='kept'][@checked]/@autocomplete") == ["off", "off"]


def test_older_tab_does_not_drop_what_was_handed_in_since(make_cohort):
    cohort = make_cohort(1)
    hand_in(cohort, seen=0, uploads=upload("essay.pdf", b"E"))
    hand_in(cohort, seen=0, text="A note")
    assert current_files(cohort) == {"essay.pdf": b"E"}

    hand_in(cohort, seen=1, text="", uploads=upload("better.pdf", b"B"))  # this page did offer essay.pdf
    assert current_files(cohort) == {"better.pdf": b"B"}
    assert Version.objects.get(number=3).text == "A note"


def test_request_held_open_cannot_hand_in_after_reading_a_classmate(make_cohort):
    cohort = make_cohort(2).start_reviewing()
    seat, began = cohort.seat(cohort.students[0]), cohort.assignment.submissions_close_at - timedelta(seconds=1)
    copied = cohort.claim(cohort.students[0]).version.text
    with pytest.raises(Refused, match="begun reviewing"):
        work_hand_in(seat, text=copied, now=began)


def test_double_click_hands_in_once_and_stores_once(make_cohort, uploads_folder):
    cohort = make_cohort(1)
    hand_in(cohort, uploads=upload("image.jpg", b"page one"))
    kept = File.objects.get().key
    for _ in range(2):
        hand_in(cohort, kept=kept, uploads=upload("image.jpg", b"page two"))
    assert [version.files.count() for version in Version.objects.order_by("number")] == [1, 2]
    assert len(uploads_folder()) == 2


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lambda: {"text": " \n"}, "Write something or attach a file"),
        (lambda: {"uploads": upload("empty.pdf", b"")}, "“empty.pdf” is empty"),
        (lambda: {"uploads": [upload(f"{n}.py") for n in range(limits.MAX_FILES + 1)]}, "The limit is 20"),
        (lambda: {"uploads": upload("big.zip", bytes(50 * limits.MEGABYTE + 1))}, "The limit is 50 MB"),
        (lambda: {"text": "x" * (limits.MAX_CHARACTERS + 1)}, "The limit is 100,000"),
    ],
)
def test_refusal_names_the_cause_and_loses_nothing(make_cohort, uploads_folder, data, cause):
    cohort = make_cohort(1)
    cohort.submit(cohort.students[0], "Earlier")
    sent = {"text": "My long text"} | data()
    page = hand_in(cohort, **sent)
    assert cause in words(page)
    assert f"{sent['text']}</textarea>" in page.text
    assert ("Attach them again" in words(page)) == ("uploads" in sent)
    assert Version.objects.get().text == "Earlier"
    assert not uploads_folder()


def test_oversized_request_is_refused_unread(make_cohort, settings):
    cohort = make_cohort(1)
    claimed = str(settings.MAX_REQUEST_BYTES + 1)  # reading that much of this short body would raise
    response = browser(cohort.students[0]).post(cohort.url("submit"), {"text": "x"}, CONTENT_LENGTH=claimed)
    assert response.status_code == 413


def test_r18_work_received_in_time_is_on_time_though_storing_it_is_slow(make_cohort, monkeypatch):
    cohort, save = make_cohort(1, submissions_close_at=FIVE_PM), Folder._save
    cohort.clock.move_to(FIVE_PM - timedelta(seconds=1))
    monkeypatch.setattr(Folder, "_save", lambda *given: cohort.clock.shift(3) or save(*given))

    page = hand_in(cohort, uploads=upload("essay.pdf"))

    assert "received Mon 1 Mar 2027, 16:59:59" in words(page)
    assert page.context["phase"] == "reviewing"


def test_r18_late_student_is_told_why_and_keeps_their_text(make_cohort):
    cohort = make_cohort(1, submissions_close_at=FIVE_PM)
    cohort.submit(cohort.students[0], "Earlier")
    cohort.clock.move_to(FIVE_PM + timedelta(seconds=30))

    page = hand_in(cohort, text="My last thoughts")

    assert "The deadline, Mon 1 Mar 2027, 16:59 UTC, has passed" in words(page)
    assert "My last thoughts</textarea>" in page.text
    assert Version.objects.get().text == "Earlier"


@pytest.mark.parametrize(
    ("name", "neutral"),
    [
        ("Okoro_Sam_0041277_essay.pdf", "submission.pdf"),
        ("Okoro.0041277.PDF", "submission.pdf"),
        ("0041277.Okoro", "submission"),
        ("0041277.tar.Okoro", "submission"),
        ("Okoro-0041277.tar.gz", "submission.tar.gz"),
    ],
)
def test_r12_file_name_does_not_reach_the_reviewer(make_cohort, name, neutral):
    cohort = make_cohort(2)
    author, reviewer = cohort.students
    cohort.submit(author, "", upload(name, b"the essay"))
    review = cohort.start_reviewing([]).claim(reviewer)

    page = browser(reviewer).get(reverse("review", args=[review.pk]))
    described = api(reviewer).get(reverse("api-review", args=[review.pk]))
    downloads = [
        browser(reviewer).get(reverse("reviewed-file", args=[review.pk, 1])),
        api(reviewer).get(described.json()["submission"]["files"][0]["url"]),
    ]

    seen = (page.text + described.text + str([download.headers for download in downloads])).lower()
    assert "okoro" not in seen
    assert "0041277" not in seen
    for download in downloads:
        assert download["Content-Disposition"] == f'attachment; filename="{neutral}"'
        assert download.getvalue() == b"the essay"
    assert name in cohort.page(author)
    assert name in cohort.page(cohort.instructor, "submission", review.submission_id)


def test_uploads_are_never_active_content(make_cohort):
    cohort = make_cohort(1)
    cohort.submit(cohort.students[0], "<script>alert(1)</script>", upload("page.html", b"<script>alert(1)</script>"))
    response = browser(cohort.ta).get(cohort.url("original-file", File.objects.get().pk))
    assert response["Content-Type"] == "application/octet-stream"
    assert response["Content-Disposition"].startswith("attachment")
    assert response["X-Content-Type-Options"] == "nosniff"
    assert "sandbox" in response["Content-Security-Policy"]
    assert "<script>alert" not in browser(cohort.students[0]).get(cohort.url("assignment")).text
