import io
import sys
from base64 import b64decode, b64encode

import docx
import pikepdf
import pytest
from django.urls import reverse

from fairmark.cleaning import isolation, limits
from fairmark.common.errors import Invalid
from fairmark.courses.models import AuditEntry, TeamMember
from fairmark.jobs.models import Job
from fairmark.jobs.running import MAX_ATTEMPTS, job_run
from fairmark.jobs.services import jobs_retry
from fairmark.submissions.copies import MOST_PLAIN_BYTES, cleaned_upload, copy_make
from fairmark.submissions.downloads import reviewer_files
from fairmark.submissions.models import Copy, File, Version
from tests.app.cohort import api, browser, upload, words
from tests.app.teaming import move
from tests.engine.made_files import NAME, laid_bare, pdf, photo, saved, word, zipped


@pytest.fixture
def cohort(make_cohort):
    cohort = make_cohort(1)
    cohort.sam, cohort.reviewer = cohort.enrol(NAME), cohort.students[0]
    return cohort


def hand_in(cohort, *uploads, **data):
    """Through the page, which leaves the jobs waiting."""
    return cohort.press("submit", by=cohort.sam, uploads=list(uploads), **data)


def run_jobs():
    for job in Job.objects.filter(kind="clean"):
        job_run(job.pk)


def as_reviewer(cohort, position=1):
    """The page, the API's list of files, and the download by each."""
    review = cohort.start_reviewing([]).claim(cohort.reviewer)
    client, program = browser(cohort.reviewer), api(cohort.reviewer)
    return (
        client.get(reverse("review", args=[review.pk])),
        program.get(reverse("api-review", args=[review.pk])).json()["submission"]["files"],
        client.get(reverse("reviewed-file", args=[review.pk, position])),
        program.get(reverse("api-reviewed-file", args=[review.pk, position])),
    )


def test_r12_r13_reviewer_gets_files_that_open_and_name_nobody_while_staff_keep_the_originals(cohort):
    originals = {"Okoro_Sam_0041277_essay.pdf": saved(pdf()), "Okoro.docx": saved(word())}
    version = cohort.submit(cohort.sam, "", *(upload(*each) for each in originals.items()))
    copies = []
    for file in version.files.all():
        page, listed, by_page, by_api = as_reviewer(cohort, file.position)
        copies.append(copy := by_page.getvalue())
        assert by_api.getvalue() == copy
        assert listed[file.position - 1]["size"] == int(by_page["Content-Length"]) == len(copy) != file.size
        assert (
            b"okoro" not in laid_bare(copy) + f"{page.text}{listed}{by_page.headers}{by_api.headers}".lower().encode()
        )
        for member in (cohort.sam, cohort.ta):
            assert browser(member).get(cohort.url("original-file", file.pk)).getvalue() == originals[file.name]
            assert browser(member).get(cohort.url("copy-file", file.pk)).getvalue() == copy

    with pikepdf.open(io.BytesIO(copies[0])) as opened:
        assert (len(opened.pages), dict(opened.docinfo)) == (1, {})
    opened = docx.Document(io.BytesIO(copies[1]))
    properties = opened.core_properties
    assert opened.paragraphs[0].text == "A proof."
    assert (properties.author, properties.title, properties.last_modified_by) == ("", "", "")
    assert "We did not find your name" in cohort.page(cohort.sam)


def test_r13_author_is_warned_of_a_type_that_cannot_be_cleaned_on_a_page_that_updates_itself(cohort):
    waiting = hand_in(cohort, upload("talk.mp4", b"\x00\x00\x00\x18ftypmp42"))
    assert "Checking your files" in words(waiting)
    assert f'hx-get="{cohort.url("anonymity")}"' in waiting.text

    run_jobs()

    update = browser(cohort.sam).get(cohort.url("anonymity"))
    assert "We cannot clean “talk.mp4”, so reviewers get it unchanged" in words(update)
    assert "hx-get" not in update.text
    assert as_reviewer(cohort)[2].getvalue() == b"\x00\x00\x00\x18ftypmp42"


def test_reviewer_gets_nothing_until_the_cleaning_has_finished(cohort):
    hand_in(cohort, upload("a.jpg", photo()))
    _, listed, by_page, by_api = as_reviewer(cohort)
    assert (listed[0]["state"], listed[0]["size"], by_page.status_code, by_api.status_code) == (
        "waiting",
        None,
        302,
        409,
    )
    run_jobs()
    assert as_reviewer(cohort)[3].getvalue().startswith(b"\xff\xd8")


def test_own_and_team_mates_names_are_warned_of(make_cohort):
    cohort = make_cohort(0, team_size=2)
    sam, zoe = cohort.enrol(NAME), cohort.enrol("Zoë Müller")
    team = cohort.submit(sam, "First").submission.team
    TeamMember.objects.create(team=team, assignment=cohort.assignment, student=zoe)
    cohort.submit(sam, "With ZOE MULLER", upload("lab.zip", zipped({"<b>.py": "# Müller and Okoro"})))
    page = browser(sam).get(cohort.url("assignment"))
    assert "Your text contains “Zoë Müller”." in words(page)
    assert "“&lt;b&gt;.py” in “lab.zip” contains “Okoro” and “Müller”." in page.text


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (None, "seems to be damaged"),
        ("import os; os.abort()", "is too complex"),
        ("import time; time.sleep(60)", "is too complex"),
    ],
)
def test_damaged_file_or_parser_that_crashes_or_hangs_ends_with_the_file_withheld(cohort, monkeypatch, program, cause):
    if program:
        without_core = "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); "
        monkeypatch.setattr(isolation, "COMMAND", [sys.executable, "-c", without_core + program])
        monkeypatch.setattr(limits, "MAX_SECONDS", 0.3)
    cohort.submit(cohort.sam, "", upload("Okoro.pdf", b"%PDF-1.7 Sam Okoro"))
    assert f"reviewers will not get this file. Staff have the original. “Okoro.pdf” {cause}" in cohort.page(cohort.sam)
    page, listed, _, by_api = as_reviewer(cohort)
    assert (listed[0]["state"], by_api.status_code) == ("withheld", 409)
    assert "Okoro" not in page.text + by_api.text


def test_instructor_can_give_reviewers_the_original_of_a_withheld_file(cohort):
    version = cohort.submit(cohort.sam, "", upload("Okoro.pdf", b"%PDF-1.7 cut short"))
    file, button = version.files.get(), "Give reviewers the original"
    for member, has_button in ((cohort.ta, False), (cohort.instructor, True)):
        page = cohort.page(member, "submission", version.submission_id)
        assert "Its author was told: “Okoro.pdf” seems to be damaged" in page
        assert (button in page) == has_button
    assert cohort.press("release-file", file.pk, by=cohort.ta).status_code == 403
    assert as_reviewer(cohort)[3].status_code == 409

    assert button not in words(cohort.press("release-file", file.pk))

    page, listed, by_page, _ = as_reviewer(cohort)
    assert (listed[0]["state"], by_page.getvalue()) == ("ready", b"%PDF-1.7 cut short")
    assert "Okoro" not in f"{page.text}{listed}{by_page.headers}"
    assert "Your instructor gave reviewers “Okoro.pdf” unchanged" in cohort.page(cohort.sam)
    assert AuditEntry.objects.filter(action__startswith=f"Gave reviewers a file of {NAME}").count() == 1


def test_original_of_a_file_that_is_being_cleaned_or_is_clean_cannot_be_given_out(cohort):
    hand_in(cohort, upload("a.jpg", photo()))
    for _ in range(2):
        assert "is not withheld" in words(cohort.press("release-file", File.objects.get().pk))
        run_jobs()
    assert b"Okoro" not in as_reviewer(cohort)[2].getvalue()


def test_short_plain_text_is_searched_at_once_and_anything_else_by_a_job(cohort):
    with_photo = b"![](data:image/jpeg;base64," + b64encode(photo()) + b")"
    files = {"a.py": b"# Sam Okoro", "b.md": with_photo, "c.csv": b"1" * MOST_PLAIN_BYTES, "d.txt": saved(pdf())}
    page = hand_in(cohort, *(upload(*each) for each in files.items()))
    assert "“a.py” contains “Sam Okoro”." in words(page)
    assert [file.copy.state for file in File.objects.all()] == ["ready", "waiting", "waiting", "waiting"]
    run_jobs()
    assert b"Okoro" not in b64decode(as_reviewer(cohort, 2)[2].getvalue().partition(b",")[2][:-1])


def test_job_that_is_given_up_leaves_nobody_waiting_and_can_be_retried(cohort):
    hand_in(cohort, upload("a.jpg", photo()))
    Job.objects.update(attempts=MAX_ATTEMPTS)
    run_jobs()
    assert "“a.jpg” could not be made anonymous" in cohort.page(cohort.sam)
    assert Copy.objects.get().state == "withheld"
    jobs_retry(Job.objects.all())
    run_jobs()
    assert Copy.objects.get().state == "ready"


def test_kept_file_is_cleaned_and_stored_once(cohort, settings, tmp_path, django_assert_num_queries):
    settings.MEDIA_ROOT = tmp_path
    hand_in(cohort, upload("a.jpg", photo()))
    hand_in(cohort, upload("b.txt"), kept=File.objects.get().key)
    version = Version.objects.get(number=2)
    with django_assert_num_queries(1):
        assert [file.state for file in reviewer_files(version)] == ["waiting", "ready"]

    for job in [*Job.objects.filter(kind="clean")] * 2:
        copy_make(progress=None, **job.arguments)

    assert [file.copy.state for file in File.objects.all()] == ["ready"] * 3
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == 3  # the text is its own copy


def test_archive_past_a_limit_is_refused_at_upload(cohort):
    deep = zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({})})})})
    assert "“lab.zip” has archives inside archives more than 3 deep" in words(hand_in(cohort, upload("lab.zip", deep)))
    assert not Version.objects.exists()


def test_file_from_staff_is_cleaned_while_they_wait():
    content, warnings = cleaned_upload(upload("sample.jpg", photo()), field="file")
    assert (b"Okoro" in content.read(), warnings) == (False, [])
    with pytest.raises(Invalid, match="seems to be damaged"):
        cleaned_upload(upload("sample.pdf", b"%PDF-"), field="file")


def test_files_are_searched_again_for_a_new_team_member(make_cohort):
    cohort = make_cohort(0, team_size=2)
    sam, zoe = cohort.enrol(NAME), cohort.enrol("Zoë Müller")
    uploads = [upload("a.py", b"# Zoe Muller"), upload("lab.zip", zipped({"b.py": "# Müller"}))]
    version = cohort.submit(sam, "", *uploads, upload("damaged.pdf", b"%PDF-1.7 cut short"))
    cohort.press("release-file", version.files.get(name="damaged.pdf").pk)
    expected_copies = set(Copy.objects.values_list("pk", "content"))
    assert "Müller" not in cohort.page(sam)

    move(cohort, [zoe], sam)
    assert [file.copy.state for file in File.objects.all()] == ["ready"] * 3
    run_jobs()

    page = cohort.page(zoe)
    assert "“a.py” contains “Zoë Müller”" in page
    assert "“b.py” in “lab.zip” contains “Müller”" in page
    assert "Your instructor gave reviewers “damaged.pdf” unchanged" in page
    assert set(Copy.objects.filter(job=None).values_list("pk", "content")) == expected_copies
