"""Exporting and erasing one student. Zoë Quixley is invented, and all that she writes has "zebra" in it."""

import io
import json
import re
import uuid
import zipfile
from datetime import timedelta
from decimal import Decimal

import pytest
from django.conf import settings
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from fairmark.accounts.models import User
from fairmark.appeals.services import appeal_create
from fairmark.courses.audit import audit
from fairmark.courses.models import Enrolment
from fairmark.grading.models import Result
from fairmark.insights.models import Flag
from fairmark.insights.reports import report_request
from fairmark.jobs.running import job_run
from fairmark.mail.models import Message
from fairmark.reviews.models import Score
from fairmark.selfassessment.services import self_assessment_save
from fairmark.terms.erasing.blotting import Blotter
from fairmark.viewer.store import version_folder
from tests.app.cohort import api, browser, upload, words
from tests.app.uploading import SubmissionPage, build_reference

TRACES = ("quixley", "zq0041277", "zebra")
KNOWN = """
    appeals.Appeal checks.Check courses.Enrolment_barred courses.Extension courses.TeamMember
    courses.Team_former_students
    drafts.Draft grading.Anchor grading.Grade grading.Result grading.Ruling insights.Move
    insights.ReviewerRecord insights.Trial lms.Matching_left_out notices.OptOut practice.Attempt
    reviews.Review reviews.ReviewerRecord selfassessment.SelfAssessment submissions.Version
    submissions.DraftUpload submissions.PendingSubmission
    teams.TeamInvitation lti.Member lti.Score
"""
HER_COMMENT = "The zebra lemma does not follow from the second step, and the base case is missing."


@pytest.fixture
def cohort(make_cohort):
    """A published assignment in which she has left every kind of trace."""
    cohort = make_cohort(6, reviews_due=4, has_self_assessment=True)
    course, assignment, now = cohort.course, cohort.assignment, timezone.now()
    zoe = cohort.zoe = cohort.enrol("Zoë Quixley", student_id="ZQ0041277", lms_login="zquixley", group="Quixley's")
    classmates, cohort.students = cohort.students, [zoe, *cohort.students]
    api(zoe)
    cohort.submit(zoe, "A first zebra.", upload("Quixley draft.txt", b"By Quixley: one zebra."))
    cohort.submit(zoe, "A second zebra.", upload("essay.html", b"<meta name=author content=Quixley>zebra"))
    page = SubmissionPage(cohort, zoe)
    page.upload_file("Quixley notes.txt", b"An unsubmitted zebra.")
    unfinished = b"zebra" * 20_000
    reference = build_reference("Quixley long.txt", unfinished)
    assert page.submit(reference, text="A pending zebra.").status_code == 202
    page.send_chunk(reference, unfinished)
    self_assessment_save(cohort.seat(zoe), points=[Decimal(9)], comment="My best zebra.", now=now)
    cohort.start_reviewing(classmates)
    cohort.decline(zoe, "No zebra in it.")
    for number, student in enumerate(cohort.students):
        while review := cohort.claim(student):
            author = cohort.students.index(review.version.sent_by)
            comment = "Well done, Quixley." if author == 0 else "Fine." + " Very." * author
            cohort.hand_in(review, 3 + author % 5 + number % 3, HER_COMMENT if student == zoe else comment)
            line = {"key": uuid.uuid4(), "position": 0, "member": 0, "first": 1, "last": 1, "path": "Text"}
            text = "A zebra here." if student == zoe else "Why?"
            review.line_comments.create(**line, place="line 1", text=text, quote=review.version.text)
    Score.objects.filter(review__reviewer=zoe).update(comment="Half a zebra.")
    cohort.staff_grade(zoe, 6, "Your zebra is wrong.")
    cohort.staff_grade(classmates[0], 5, "Much like QUIXLEY, Zoë's.")
    sample = assignment.samples.create(text="A sample.", grade=5, reasons="Gaps.")
    sample.attempts.create(student=zoe, grade=7, points=["7"], comments=["Zebra."], comment="Zebra.", created_at=now)
    type(assignment).objects.update(has_practice=True)
    assignment.refresh_from_db()
    cohort.close().run()
    cohort.press("ruling", zoe.pk, kind="override", grade=8, reason="Bitten by a zebra. In hospital.")
    cohort.press("ruling", classmates[1].pk, kind="override", grade=8, reason="Helped Zoë Quixley.")
    cohort.press("anchor-student", zoe.pk, final_grade=7)
    cohort.publish()
    job_run(report_request(assignment).job_id)
    appeal_create(cohort.seat(zoe), reason="My zebra was right.", now=timezone.now())
    cohort.press("appeal-answer", assignment.appeals.get().pk, answer="It was no zebra.")
    cohort.press("review-report", 1, by=zoe, reason="Rude about the zebra.")
    assignment.team_invitations.create(sender=classmates[0], address=zoe.email)
    zoe.drafts.create(assignment=assignment, name="review 5", answers={"comment": ["Half a zebra"]}, saved_at=now)
    classmates[0].drafts.create(assignment=assignment, name="work", answers={"text": ["For Zoë Quixley"]}, saved_at=now)
    of_hers = cohort.submission_of(zoe).reviews.filter(state="submitted").first()
    handed_in = {"answers": {"comment": of_hers.comment}, "is_spent": True, "saved_at": now}
    of_hers.reviewer.drafts.create(assignment=assignment, name=of_hers.draft_name, **handed_in)
    audit(cohort.seat(zoe), "Replaced their work.")
    rendering = settings.DATA_DIR / "renderings" / version_folder(cohort.submission_of(zoe).current_id) / "page"
    rendering.parent.mkdir(parents=True, exist_ok=True)
    rendering.write_text("A second zebra.")
    course.roster_uploads.create(name="class.csv", data=b"Quixley,ZQ0041277")
    times = {"created_at": now, "due_at": now, "expires_at": now + timedelta(days=1), "to": zoe.email}
    Message.objects.create(kind="published", place=zoe.pk, **times)
    Message.objects.create(kind="reset", **times)
    return cohort


def erase(cohort, student, **data):
    url = reverse("student-erase", args=[cohort.course.pk, student.pk])
    return browser(cohort.instructor).post(url, {"login": student.login} | data, follow=True)


def places_with_traces():
    """Every column of every table, and every stored file."""
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            for row in cursor.fetchall():
                for column, value in zip(cursor.description, row, strict=True):
                    if has_trace(bytes(value) if isinstance(value, memoryview) else value):
                        found.add(f"{table}.{column[0]}")
    for folder in ("uploads", "renderings"):
        if any(has_trace(path.read_bytes()) for path in (settings.DATA_DIR / folder).rglob("*") if path.is_file()):
            found.add(folder)
    return found


def has_trace(value):
    return any(trace in str(value).lower() for trace in TRACES)


@pytest.fixture(autouse=True)
def own_folders(settings, tmp_path):
    settings.DATA_DIR, settings.MEDIA_ROOT = tmp_path, tmp_path / "uploads"


@pytest.mark.slow
def test_no_table_or_file_holds_anything_of_an_erased_student(cohort, django_capture_on_commit_callbacks):
    assert Flag.objects.filter(quote=HER_COMMENT).exists()
    before = places_with_traces()
    assert len(before) > 30
    assert {"uploads", "renderings"} < before
    assert "Nothing has been erased" in words(erase(cohort, cohort.zoe, login="someone.else"))
    assert places_with_traces() == before

    with django_capture_on_commit_callbacks(execute=True):
        assert "has been erased" in words(erase(cohort, cohort.zoe))
    assert places_with_traces() == set()
    assert "hospital" not in cohort.page(cohort.instructor, "history")
    assert "has been erased" in words(erase(cohort, cohort.zoe))


def test_erasing_knows_every_table_that_points_at_a_student():
    """A new one needs a thought in terms/erasing and terms/records.py, and a trace in the fixture above."""
    fields = Enrolment._meta.get_fields(include_hidden=True)
    assert {one.related_model._meta.label for one in fields if one.one_to_many or one.one_to_one} == set(KNOWN.split())


@pytest.mark.slow
@pytest.mark.parametrize("method", ["calibrated", "sabtxt"])
def test_nobody_elses_grade_changes_now_or_in_a_later_run(cohort, method):
    def outcome():
        results = Result.objects.filter(run=cohort.run(method)).exclude(student=zoe).order_by("student")
        computed = list(results.values_list("student", "consensus", "low", "review_grade", "crowd_grade"))
        return computed, cohort.column("final_grade", "published-csv"), cohort.column("final_grade")

    zoe = cohort.students.pop(0)
    before = outcome()
    erase(cohort, zoe)
    assert outcome() == before


@pytest.mark.parametrize("within_section", [False, True])
def test_in_a_small_class_erased_work_was_still_there_to_be_reviewed(make_cohort, within_section):
    cohort = make_cohort(4, reviews_due=3, reviews_within_section=within_section)
    cohort.course.enrolments.update(section="A")
    idler = cohort.students[0]
    read = cohort.start_reviewing().review(idler).version.sent_by
    cohort.review_all(reviewers=cohort.students[1:]).close().run()
    unread = next(student for student in cohort.students[1:] if student != read)
    cohort.students.remove(unread)
    before = cohort.grades()
    erase(cohort, unread)
    cohort.run()
    assert cohort.grades() == before


def test_the_page_says_what_will_go_and_classmates_pages_still_open(cohort):
    zoe, url = cohort.zoe, reverse("student-erase", args=[cohort.course.pk, cohort.zoe.pk])
    page = words(browser(cohort.instructor).get(url))
    assert "1 submission of their own, with 2 files" in page
    assert "their 4 reviews" in page
    work, author = cohort.submission_of(zoe), zoe.reviews.filter(state="submitted").first().version.sent_by
    erase(cohort, zoe)
    results = cohort.page(author)
    assert "Staff have hidden what this reviewer wrote" in results
    assert not re.search(r"Reviewer \d[\d. ]*\[erased\]", results)  # R15: it would mark her reviews out
    assert "This work is no longer available." in cohort.page(cohort.instructor, "submission", work.pk)
    review = work.reviews.first()
    review_page = words(browser(review.reviewer).get(reverse("review", args=[review.pk])))
    review_json = api(review.reviewer).get(reverse("api-review", args=[review.pk])).text
    for content in (review_page, review_json):
        assert "This work is no longer available." in content
        assert "been erased" not in content
    job_run(report_request(cohort.assignment).job_id)
    assert not has_trace(cohort.page(cohort.instructor, "quality-flags"))


def test_team_mates_keep_shared_work_until_the_last_of_them_is_erased(make_cohort):
    cohort = make_cohort(2, team_size=2)
    first, second = cohort.students
    version = cohort.submit(first, "Ours.", upload("ours.txt", b"Both wrote this."))
    version.submission.team.members.create(assignment=cohort.assignment, student=second)
    file = version.files.get().content
    erase(cohort, first)
    assert (cohort.submission_of(second).current.text, file.storage.exists(file.name)) == ("Ours.", True)
    assert not cohort.submission_of(second).is_set_aside
    erase(cohort, second)
    assert not file.storage.exists(file.name)


def test_a_stored_file_that_other_work_uses_stays(make_cohort):
    cohort = make_cohort(2)
    leaving, staying = (cohort.submit(one, "", upload("a.txt", b"Same")).files.get() for one in cohort.students)
    type(staying).objects.filter(pk=staying.pk).update(content=leaving.content.name, copy=leaving.copy)
    erase(cohort, cohort.students[0])
    assert leaving.content.storage.exists(leaving.content.name)


def test_during_reviewing_nobody_is_left_holding_erased_work(make_cohort):
    cohort = make_cohort(3, reviews_due=2).start_reviewing()
    held = cohort.claim(cohort.students[0])
    erase(cohort, held.version.sent_by)
    assert cohort.claim(cohort.students[0]).submission != held.submission


def test_an_account_with_another_course_stays_and_so_does_that_course(make_cohort):
    cohort, other = make_cohort(1), make_cohort(0)
    [student] = cohort.students
    elsewhere = other.course.enrolments.create(user=student.user, role="student", name=student.name, login="x")
    other.submit(elsewhere, "Other work.")
    erase(cohort, student)
    assert browser(student.user).get(cohort.url("assignment")).status_code == 404
    assert other.submission_of(elsewhere).current.text == "Other work."
    erase(other, elsewhere)
    assert not User.objects.filter(pk=student.user_id).exists()


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("Ann Lee", "Ann  Lee, lee, ann; Mary Ann Lee; Ann Leeson", "[erased], [erased]; Mary Ann Lee; Ann Leeson"),
        ("Lee Mary", "Lee Mary and Mary Lee", "[erased] and Mary Lee"),
        ("Will", "Will this do? It will, for 7.", "Will this do? It will, for 7."),
        ("Élodie Brûlé", "ÉLODIE BRÛLÉ wrote", "[erased] wrote"),
        ("Пётр Иванов", "ИВАНОВ, Пётр", "[erased]"),
        ("王小明", "我和王小明一起", "我和[erased]一起"),
    ],
)
def test_other_names_and_ordinary_words_are_spared(make_cohort, name, text, left):
    cohort = make_cohort(0)
    cohort.enrol("Mary Ann Lee")
    cohort.enrol("Mary Lee")
    student = cohort.enrol(name, lms_id="7")
    draft = {"assignment": cohort.assignment, "name": "work", "saved_at": timezone.now()}
    student.drafts.create(**draft, answers={"text": [text]})
    audit(cohort.seat(cohort.instructor), text)
    history = cohort.assignment.audit_entries.all()

    Blotter(student).apply(student.drafts.all(), "answers")
    Blotter(student).apply(history, "action")

    assert (student.drafts.get().answers["text"][0], history.latest("pk").action) == (left, left)


def test_a_classmate_of_the_same_name_keeps_it(make_cohort):
    cohort = make_cohort(1, reviews_due=2)
    leaving, staying = cohort.enrol("Wei Chen"), cohort.enrol("Wei Chen")
    cohort.start_reviewing([leaving, staying])
    for _ in range(2):
        cohort.review(cohort.students[0], comment="Wei Chen has it right.")
    cohort.close().run()
    cohort.press("ruling", leaving.pk, kind="excused", reason="In hospital.")
    cohort.press("ruling", staying.pk, kind="override", grade=8.5, reason="Extra work. Well done.")
    assert "has the same name" in words(erase(cohort, leaving, login="not yet"))
    erase(cohort, leaving)
    said = dict(cohort.assignment.reviews.values_list("version__sent_by", "comment"))
    assert said == {leaving.pk: "[erased] has it right.", staying.pk: "Wei Chen has it right."}
    history = cohort.page(cohort.instructor, "history")
    assert re.search(r"Wei Chen: [\w ]+ of 8.5. Extra work. Well done.", history)
    assert "hospital" not in history


def test_r14_no_export_of_an_authors_data_holds_a_reviewers_reason_for_declining(make_cohort):
    cohort = make_cohort(2)
    author, reviewer = cohort.start_reviewing().students
    cohort.decline(reviewer, "This is my flatmate's.")
    assert "flatmate" not in str(unzipped(cohort, cohort.instructor, "student-data", author.pk))
    assert "flatmate" in str(unzipped(cohort, reviewer, "own-data"))


def unzipped(cohort, by, route, *arguments):
    archive = zipfile.ZipFile(
        io.BytesIO(browser(by).get(reverse(route, args=[cohort.course.pk, *arguments])).getvalue())
    )
    return {name: archive.read(name).decode() for name in archive.namelist()}


def test_r14_a_students_own_export_names_nobody_and_holds_nothing_unpublished(cohort):
    zoe = cohort.zoe
    hidden = cohort.submission_of(zoe).reviews.filter(state="submitted").first()
    type(hidden).objects.filter(pk=hidden.pk).update(is_hidden=True, comment="Hidden insult")
    cohort.press("ruling", zoe.pk, kind="override", grade=2, reason="Second thoughts")
    cohort.new_assignment(title="Later", reviews_due=1)
    cohort.start_reviewing()
    for student in cohort.students[1:]:
        cohort.review(student, 4, "Not published yet")
    cohort.staff_grade(zoe, 3, "Not published yet")
    cohort.close().run()

    own, staffs = unzipped(cohort, zoe, "own-data"), unzipped(cohort, cohort.instructor, "student-data", zoe.pk)
    assert own["01 Induction/version 1/Quixley draft.txt"] == "By Quixley: one zebra."
    assert own["01 Induction/draft/Quixley notes.txt"] == "An unsubmitted zebra."
    record = json.loads(own["01 Induction/record.json"])
    assert [file["name"] for file in record["draft_files"]] == ["Quixley notes.txt", "Quixley long.txt"]
    assert record["published_grade"]["final_grade"] == 8
    assert [one["comment"] for one in record["reviews_written"]] == ["", *[HER_COMMENT] * 3]
    assert (record["self_assessment"]["comment"], record["appeals"][0]["answer"]) == (
        "My best zebra.",
        "It was no zebra.",
    )
    assert "Well done, Quixley." in [one["comment"] for one in record["reviews_received"]]
    for secret in ("Hidden insult", "Second thoughts", "Not published yet"):
        assert secret not in str(own)
        assert secret in str(staffs)
    assert "surname" not in str([own, staffs]).lower()


def test_an_instructors_export_does_not_show_the_address_of_the_account(cohort):
    Message.objects.filter(place=cohort.zoe.pk).update(to="private@home.example")
    assert "home.example" not in str(unzipped(cohort, cohort.instructor, "student-data", cohort.zoe.pk))
