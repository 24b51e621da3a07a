"""Resumable uploads into a draft, and submissions that wait for their files."""

from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.drafts.models import Draft
from fairmark.operations.orphans import orphans
from fairmark.reviews.models import Review
from fairmark.submissions import limits
from fairmark.submissions.models import DraftUpload, PendingSubmission, UploadChunk, Version
from fairmark.submissions.pending import PENDING_TIMEOUT
from fairmark.submissions.selectors import own_version, work_is_final
from fairmark.submissions.uploads import COMPLETE_RETENTION, INCOMPLETE_RETENTION, delete_expired_uploads
from fairmark.terms.archiving import course_archive
from fairmark.workflows.dropping import students_drop
from fairmark.workflows.handing_in import update_all_pending
from tests.app.cohort import OPENS, api, browser, upload, words
from tests.app.uploading import SubmissionPage, build_reference
from tests.viewed_files import zipped

CHUNK_BYTES = limits.MIN_CHUNK_BYTES
CONTENT = bytes(range(251)) * 600  # three chunks, all different
REFERENCE = build_reference("essay.bin", CONTENT)
LATE_WINDOW = {"late_until": OPENS + timedelta(days=3)}


@pytest.fixture(autouse=True)
def list_stored_files(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return lambda: [path for path in tmp_path.glob("*/*") if path.is_file()]


def open_page(cohort, index=0):
    return SubmissionPage(cohort, cohort.students[index])


def get_version(cohort, index=0):
    return own_version(cohort.seat(cohort.students[index]))


def read_files(version):
    return [(file.name, file.content.read()) for file in version.files.all()]


def has_unspent_draft():
    return Draft.objects.filter(is_spent=False).exists()


def submit_before_deadline(cohort):
    """Submit with one chunk uploaded, 15 seconds before the deadline, and move the clock past it."""
    page = open_page(cohort)
    cohort.clock.move_to(cohort.assignment.submissions_close_at - timedelta(seconds=15))
    page.start_upload(REFERENCE)
    page.send_chunk(REFERENCE, CONTENT)
    response = page.submit(REFERENCE, text="Corrected")
    assert response.status_code == 202, response.text
    page.digest, page.submitted_at = response.json()["digest"], timezone.now()
    cohort.clock.shift(timedelta(minutes=5))
    return page


def test_upload_resumes_and_ignores_duplicate_or_early_chunks(make_cohort, list_stored_files):
    cohort = make_cohort(1)
    page = open_page(cohort)
    page.start_upload(REFERENCE)
    for offset in (0, 0, 2 * CHUNK_BYTES):
        assert page.send_chunk(REFERENCE, CONTENT, offset).json()["received_size"] == CHUNK_BYTES
    assert has_unspent_draft()

    assert page.reload().start_upload(REFERENCE).json()["received_size"] == CHUNK_BYTES
    assert page.finish_upload(REFERENCE, CONTENT).json()["is_complete"]
    assert page.submit(REFERENCE).status_code == 302

    assert page.send_chunk(REFERENCE, CONTENT, 2 * CHUNK_BYTES).json()["is_complete"]
    assert page.submit(REFERENCE).status_code == 302
    assert read_files(Version.objects.get()) == [("essay.bin", CONTENT)]
    assert len(list_stored_files()) == 1
    assert not DraftUpload.objects.exists()
    assert not has_unspent_draft()


def test_ticket_writes_but_only_the_signed_in_owner_reads(make_cohort):
    cohort = make_cohort(2)
    page = open_page(cohort)
    page.upload_file("essay.bin", CONTENT)
    url = cohort.url("draft-file", DraftUpload.objects.get().pk)
    assert Client().get(url, {"draft_ticket": page.fields["draft_ticket"]}).status_code == 302
    assert browser(cohort.students[1]).get(url).status_code == 404
    assert open_page(cohort, 1).start_upload(REFERENCE).json()["received_size"] == 0

    cohort.close()
    assert url in page.client.get(cohort.url("assignment")).text
    assert page.client.get(url).getvalue() == CONTENT
    assert "Submissions are closed" in page.start_upload(build_reference("late.txt", b"Late")).json()["detail"]


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        (build_reference("empty.pdf", b""), "“empty.pdf” is empty"),
        (f"{50 * 1024**2 + 1}:{'0' * 64}:large.zip", "The limit is 50 MB"),
        ("essay.pdf", "SIZE:SHA256:NAME"),
    ],
)
def test_limit_is_reported_when_the_file_is_chosen(make_cohort, reference, expected):
    assert expected in open_page(make_cohort(1)).start_upload(reference).json()["detail"]
    assert not DraftUpload.objects.exists()


@pytest.mark.parametrize(("size", "max_count"), [(1, limits.MAX_DRAFT_FILES), (50 * 1024**2, 2)])
def test_draft_capacity_is_bounded(make_cohort, size, max_count):
    page = open_page(make_cohort(1))
    responses = [page.start_upload(f"{size}:{'0' * 64}:{index}.txt") for index in range(max_count + 1)]
    assert "A draft holds up to 40 files and 100 MB" in responses[-1].json()["detail"]
    assert DraftUpload.objects.count() == max_count


@pytest.mark.parametrize(("content", "sent"), [(CONTENT, CONTENT[:10]), (b"Short", b"Too long")])
def test_chunk_of_invalid_size_is_refused(make_cohort, content, sent):
    page, reference = open_page(make_cohort(1)), build_reference("a.txt", content)
    page.start_upload(reference)
    assert f"got {len(sent)}" in page.send_chunk(reference, sent).json()["detail"]
    assert not UploadChunk.objects.exists()


def test_too_deep_archive_is_refused_on_arrival_and_fails_its_submission(make_cohort, list_stored_files):
    cohort = make_cohort(1)
    content = zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped({"a.txt": b"A"})})})})
    page, reference = open_page(cohort), build_reference("a.zip", content)
    page.submit(reference)
    assert "more than 3 deep" in page.finish_upload(reference, content).json()["detail"]
    assert "was not submitted. “a.zip”" in cohort.page(cohort.students[0])
    assert not list_stored_files()


@pytest.mark.parametrize("schedule", [{}, LATE_WINDOW])
def test_submission_counts_from_the_click_and_repeating_it_keeps_that_time(make_cohort, schedule):
    cohort = make_cohort(1, **schedule)
    page = submit_before_deadline(cohort)
    assert get_version(cohort) is None
    assert "your files are still uploading" in cohort.page(cohort.students[0])
    assert page.reload().submit(REFERENCE).json()["digest"] == page.digest

    page.finish_upload(REFERENCE, CONTENT)

    version = Version.objects.get()
    assert (version.text, version.received_at, version.is_late) == ("Corrected", page.submitted_at, False)
    assert read_files(version) == [("essay.bin", CONTENT)]
    assert not has_unspent_draft()
    status = page.post_with_ticket("pending-submission", digest=page.digest)
    assert status.json() == {"state": "completed"}
    assert version.receipt not in words(status.client.get(reverse("sign-in")))
    assert page.submit(REFERENCE).status_code == 302


def test_content_written_after_the_deadline_is_never_submitted(make_cohort):
    cohort = make_cohort(1)
    earlier = cohort.submit(cohort.students[0], "Earlier")
    page, rewritten = submit_before_deadline(cohort), CONTENT[:-1] + b"!"

    assert "differs from the file that you chose" in page.finish_upload(REFERENCE, rewritten).json()["error"]
    assert "differs from the file that you chose" in cohort.page(cohort.students[0])
    assert "has passed" in page.submit(build_reference("essay.bin", rewritten), text="Corrected").json()["detail"]
    assert "has passed" in page.reload().submit(REFERENCE, text="Rewritten").json()["detail"]
    assert get_version(cohort) == earlier

    page.finish_upload(REFERENCE, CONTENT)
    assert (get_version(cohort).text, read_files(get_version(cohort))) == ("Corrected", [("essay.bin", CONTENT)])


@pytest.mark.parametrize("reason", ["You stopped sending it.", "The files did not all arrive within an hour."])
def test_stopped_or_abandoned_submission_changes_nothing(make_cohort, reason):
    cohort = make_cohort(1)
    earlier = cohort.submit(cohort.students[0], "Earlier", upload("essay.bin", b"First"))
    page = submit_before_deadline(cohort)
    if "stopped" in reason:
        assert reason in page.post_with_ticket("pending-submission", digest=page.digest, action="cancel").text
    else:
        cohort.clock.shift(PENDING_TIMEOUT)
    assert f"was not submitted. {reason} Version 1 stands." in cohort.page(cohort.students[0])

    page.finish_upload(REFERENCE, CONTENT)

    assert get_version(cohort) == earlier
    assert read_files(earlier) == [("essay.bin", b"First")]
    assert Draft.objects.get(is_spent=False).answers == {"text": "Corrected"}


def test_abandoned_late_submission_leaves_the_attempt_unused(make_cohort):
    cohort = make_cohort(1, **LATE_WINDOW).start_reviewing([])
    page = open_page(cohort)
    assert page.submit(REFERENCE).status_code == 202
    cohort.clock.shift(PENDING_TIMEOUT)
    update_all_pending()
    assert PendingSubmission.objects.get().state == "failed"

    assert page.reload().submit(text="Text instead").status_code == 302
    assert get_version(cohort).is_late
    assert "was not submitted" not in cohort.page(cohort.students[0])


@pytest.mark.parametrize("later_index", [0, 1])
def test_later_submission_supersedes_a_pending_one(make_cohort, later_index):
    cohort = make_cohort(2, team_size=2)
    team = cohort.assignment.teams.create()
    for student in cohort.students:
        team.members.create(assignment=cohort.assignment, student=student)
    page = open_page(cohort)
    digest = page.submit(REFERENCE).json()["digest"]
    assert "began submitting for your team" in cohort.page(cohort.students[1])
    cohort.clock.shift(1)
    later = cohort.submit(cohort.students[later_index], "Later")

    page.finish_upload(REFERENCE, CONTENT)

    assert Version.objects.get() == later
    assert "A later submission" in page.post_with_ticket("pending-submission", digest=digest).json()["detail"]


def test_pending_submission_neither_reviews_nor_is_reviewed(make_cohort):
    cohort = make_cohort(2)
    author, classmate = cohort.students
    for student in cohort.students:
        cohort.submit(student)
    page = submit_before_deadline(cohort)
    assert cohort.claim(classmate) is None
    assert not work_is_final(cohort.seat(author), timezone.now())
    with pytest.raises(Refused, match="still uploading"):
        cohort.claim(author)

    page.finish_upload(REFERENCE, CONTENT)

    assert cohort.claim(classmate).version.text == "Corrected"
    assert cohort.claim(author)


@pytest.mark.parametrize("reviewer_index", [0, 1])
def test_review_claimed_concurrently_with_the_click(make_cohort, reviewer_index):
    cohort = make_cohort(2)
    for student in cohort.students:
        cohort.submit(student, "Earlier")
    page = submit_before_deadline(cohort)
    PendingSubmission.objects.update(state="failed")  # as if its transaction had not committed yet
    review = cohort.claim(cohort.students[reviewer_index])
    PendingSubmission.objects.update(state="pending")

    page.finish_upload(REFERENCE, CONTENT)

    review.refresh_from_db()
    expected = [("Earlier", Review.State.OPEN), ("Corrected", Review.State.WITHDRAWN)][reviewer_index]
    assert (get_version(cohort).text, review.state) == expected


@pytest.mark.parametrize("event", ["archived", "left the course", "published", "team changed"])
def test_change_while_files_arrive_fails_the_submission(make_cohort, event):
    cohort = make_cohort(1)
    earlier = cohort.submit(cohort.students[0], "Earlier")
    page, now = submit_before_deadline(cohort), timezone.now()
    if event == "archived":
        course_archive(cohort.course, now=now)
    elif event == "left the course":
        students_drop(cohort.course, cohort.students, now=now)
    elif event == "published":
        cohort.course.assignments.update(published_at=now)
    else:
        cohort.assignment.team_members.update(team=cohort.assignment.teams.create())

    page.finish_upload(REFERENCE, CONTENT)
    update_all_pending()

    assert Version.objects.get() == earlier
    assert event in PendingSubmission.objects.get(state="failed").error


def test_periodic_task_completes_a_submission_interrupted_after_its_last_chunk(make_cohort, monkeypatch):
    cohort = make_cohort(1)
    page = submit_before_deadline(cohort)
    with monkeypatch.context() as patch:
        patch.setattr("fairmark.submissions.uploads.finalize_upload", lambda upload: upload)
        page.finish_upload(REFERENCE, CONTENT)
    assert not Version.objects.exists()
    cohort.clock.shift(PENDING_TIMEOUT)
    update_all_pending()
    assert Version.objects.get().received_at == page.submitted_at


@pytest.mark.parametrize(
    ("name", "is_removed", "expected"),
    [("a.txt", True, [b"Old"]), ("a.txt", False, [b"New"]), ("image.jpg", False, [b"Old", b"New"])],
)
def test_file_with_an_earlier_name_replaces_it_unless_removed(make_cohort, name, is_removed, expected):
    cohort = make_cohort(1)
    cohort.submit(cohort.students[0], "", upload(name, b"Old"))
    page = open_page(cohort)
    references = [page.upload_file(name, b"New")]
    if is_removed:
        page.post_with_ticket("draft-upload-remove", reference=references.pop())
        assert not has_unspent_draft()
    page.submit(*references, text="A note")
    assert read_files(get_version(cohort)) == [(name, content) for content in expected]


def test_stopping_and_removing_a_replacement_after_a_reload_keeps_the_earlier_file(make_cohort):
    cohort = make_cohort(1)
    cohort.submit(cohort.students[0], "", upload("essay.bin", b"Old"))
    page = open_page(cohort)
    digest = page.submit(REFERENCE).json()["digest"]
    page.reload().post_with_ticket("pending-submission", digest=digest, action="cancel")
    page.submit(text="A note")
    assert read_files(get_version(cohort)) == [("essay.bin", b"Old")]
    assert DraftUpload.objects.get().name == "essay.bin"  # only Remove or Discard deletes it


def test_file_chosen_last_replaces_a_draft_file_with_its_name(make_cohort, list_stored_files):
    cohort = make_cohort(1)
    page = open_page(cohort)
    for content in (b"First", b"Second", b"First"):
        page.upload_file("a.txt", content)
        cohort.clock.shift(1)
    page.submit(*page.reload().fields["files"])
    assert read_files(get_version(cohort)) == [("a.txt", b"First")]
    assert len(list_stored_files()) == 1


def test_file_of_a_pending_submission_cannot_be_removed(make_cohort):
    page = submit_before_deadline(make_cohort(1))
    assert "Stop sending it first" in page.post_with_ticket("draft-upload-remove", reference=REFERENCE).text
    assert DraftUpload.objects.exists()


def test_file_chosen_in_another_tab_stays_in_the_draft_until_discarded(make_cohort, list_stored_files):
    cohort = make_cohort(1)
    older_tab = open_page(cohort)
    open_page(cohort).upload_file("essay.bin", CONTENT)
    older_tab.submit(text="Only text")
    assert has_unspent_draft()
    assert "Files in your draft, not submitted essay.bin" in cohort.page(cohort.students[0])

    older_tab.client.post(cohort.url("submission-draft-discard"), older_tab.reload().fields)
    assert not has_unspent_draft()
    assert not list_stored_files()


def test_form_without_scripts_submits_ticked_draft_files_with_attached_ones(make_cohort, list_stored_files):
    cohort = make_cohort(1)
    page = open_page(cohort)
    ticked, unticked = page.upload_file("a.txt", b"A"), page.upload_file("b.txt", b"B")
    assert page.reload().fields["files"] == [ticked, unticked]
    page.client.post(page.url, page.fields | {"files": ticked, "uploads": upload("c.txt", b"C")})
    assert read_files(get_version(cohort)) == [("a.txt", b"A"), ("c.txt", b"C")]
    assert len(list_stored_files()) == 2
    assert not has_unspent_draft()


def test_refused_submission_of_a_draft_with_only_files_can_be_retried(make_cohort):
    page = open_page(make_cohort(1))
    reference = page.upload_file("a.txt", b"A")
    refusal = page.submit().json()
    assert refusal.pop("detail") == "Write something or attach a file."
    assert page.submit(reference, **refusal).status_code == 302


def test_lost_chunk_restarts_the_upload_and_a_lost_file_is_not_submitted(make_cohort):
    page = open_page(make_cohort(1))
    page.start_upload(REFERENCE)
    page.send_chunk(REFERENCE, CONTENT)
    default_storage.delete(UploadChunk.objects.get().content.name)
    assert page.finish_upload(REFERENCE, CONTENT).json() == {"received_size": 0, "is_complete": False, "error": ""}

    page.upload_file("essay.bin", CONTENT)
    default_storage.delete(DraftUpload.objects.get().content.name)
    assert "is no longer stored" in page.submit(REFERENCE).json()["detail"]


def test_uploads_expire_and_are_never_orphans(make_cohort, list_stored_files):
    cohort = make_cohort(1)
    page = open_page(cohort)
    page.upload_file("a.txt", b"A")
    page.start_upload(REFERENCE)
    page.send_chunk(REFERENCE, CONTENT)
    assert not orphans(now=timezone.now() + timedelta(days=10_000))

    retained_until = cohort.assignment.submissions_close_at + COMPLETE_RETENTION
    second = timedelta(seconds=1)
    abandoned_at = OPENS + INCOMPLETE_RETENTION
    for now, expected_count in [
        (abandoned_at, 2),
        (abandoned_at + second, 1),
        (retained_until, 1),
        (retained_until + second, 0),
    ]:
        cohort.clock.move_to(now)
        delete_expired_uploads()
        assert (DraftUpload.objects.count(), len(list_stored_files())) == (expected_count, expected_count)
    assert not has_unspent_draft()


def test_api_uploads_resumably(make_cohort):
    cohort = make_cohort(1)
    client = api(cohort.students[0])
    assert client.post(cohort.url("api-draft-uploads"), {"reference": REFERENCE}).json()["received_size"] == 0
    for expected_state in ("failed", "pending"):
        assert client.post(cohort.url("api-own-work"), {"files": [REFERENCE]}).status_code == 202
        if expected_state == "failed":
            client.delete(cohort.url("api-pending-submission"))
        assert client.get(cohort.url("api-draft-uploads")).json()["pending_submission"]["state"] == expected_state

    data = {"reference": REFERENCE, "offset": 0, "chunk": upload("blob", CONTENT)}
    assert Client.post(client, cohort.url("api-upload-chunks"), data).json()["reference"] == REFERENCE

    assert client.get(client.get(cohort.url("api-own-work")).json()["files"][0]["url"]).getvalue() == CONTENT


def test_discard_from_older_tab_keeps_file_that_it_did_not_list(make_cohort):
    cohort = make_cohort(1)
    older_tab = open_page(cohort)
    older_tab.upload_file("complete.bin", CONTENT[:100])
    older_tab.start_upload(REFERENCE)
    older_tab.reload()
    open_page(cohort).upload_file("newer.bin", CONTENT[:200])

    older_tab.client.post(cohort.url("submission-draft-discard"), older_tab.fields)

    assert [(file.name, file.content.read()) for file in DraftUpload.objects.all()] == [("newer.bin", CONTENT[:200])]
    assert has_unspent_draft()


def test_assignment_page_lists_each_draft_file_once(make_cohort):
    cohort = make_cohort(1)
    open_page(cohort).upload_file("essay.bin", CONTENT)
    response = browser(cohort.students[0]).get(cohort.url("assignment"))
    assert "Unsubmitted draft of your work" in words(response)
    assert words(response).count("essay.bin") == 1
    assert response.text.count(cohort.url("draft-file", DraftUpload.objects.get().pk)) == 1
