"""Unsubmitted drafts, answered appeals and open self-assessments, on the pages and in the API."""

from datetime import timedelta

from django.utils import timezone

from fairmark.appeals.models import Appeal
from fairmark.appeals.services import appeal_create
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import seats
from fairmark.drafts.models import Draft
from fairmark.portal.reminders import load_reminders
from fairmark.submissions.models import DraftUpload
from tests.app.cohort import api, browser, upload, words
from tests.app.statements import statements_sent


def create_draft(cohort, student, name, **answers):
    return Draft.objects.create(
        student=student, assignment=cohort.assignment, name=name, answers=answers, saved_at=timezone.now()
    )


def get_home_text(student):
    return words(browser(student).get("/"))


def get_api_reminders(cohort, student):
    client = api(student)
    reminders = client.get(cohort.url("api-assignment")).json()["reminders"]
    assert client.get(f"/api/v1/courses/{cohort.course.pk}/assignments/").json()["results"][0]["reminders"] == reminders
    return reminders


def test_submission_draft_is_flagged_and_stays_readable_after_the_deadline(make_cohort):
    cohort = make_cohort(2)
    student, classmate = cohort.students
    draft = create_draft(cohort, student, "submission", text="A <b>late</b> idea")
    assert "You have a draft in “Induction” that is not submitted" in get_home_text(student)
    assert "Open the draft" in cohort.page(student)
    assert "nsubmitted" not in get_home_text(classmate) + cohort.page(classmate)

    cohort.close()
    assert "Unsubmitted draft" in get_home_text(student)
    assert "You have a draft" not in get_home_text(student)
    assert "A &lt;b&gt;late&lt;/b&gt; idea" in cohort.page(student)
    assert "Open the draft" not in cohort.page(student)
    assert [one["text"] for one in get_api_reminders(cohort, student)["drafts"]] == ["A <b>late</b> idea"]
    assert "reminders" not in api(cohort.instructor).get(cohort.url("api-assignment")).json()

    Draft.objects.filter(pk=draft.pk).update(is_spent=True)
    assert "nsubmitted" not in get_home_text(student) + cohort.page(student)


def test_draft_with_only_files_is_flagged_beside_an_earlier_submission(make_cohort):
    cohort = make_cohort(1)
    (student,) = cohort.students
    cohort.submit(student)
    create_draft(cohort, student, "submission")
    draft_upload = DraftUpload.objects.create(
        student=student,
        assignment=cohort.assignment,
        name="final.pdf",
        size=1,
        chosen_at=timezone.now(),
        content=upload("final.pdf"),
        updated_at=timezone.now(),
    )
    assert "Nothing is waiting" not in get_home_text(student)
    client, download_url = browser(student), cohort.close().url("draft-file", draft_upload.pk)
    assert download_url in client.get(cohort.url("assignment")).text
    assert client.get(download_url).getvalue() == b"An invented essay"
    assert get_api_reminders(cohort, student)["drafts"][0]["file_names"] == ["final.pdf"]


def test_review_draft_stays_readable_after_publication_unless_declined(make_cohort):
    cohort = make_cohort(3).start_reviewing()
    student = cohort.students[0]
    create_draft(cohort, student, cohort.decline(student).draft_name, comment="Before declining")
    assert "nsubmitted" not in get_home_text(student)
    review = cohort.claim(student)
    create_draft(cohort, student, review.draft_name, comment="Half a thought")
    assert "You have a draft" in get_home_text(student)

    cohort.review_all(reviewers=cohort.students[1:]).close().run()
    cohort.publish()
    assert f"your review of {review.label}" in cohort.page(student)
    assert "Half a thought" in cohort.page(student)
    assert [one["review"] for one in get_api_reminders(cohort, student)["drafts"]] == [str(review.pk)]


def test_home_shows_an_answered_appeal_to_its_appellant(make_cohort):
    cohort = make_cohort(2).start_reviewing().review_all()
    student, classmate = cohort.students
    cohort.close().run()
    cohort.publish()
    appeal_create(cohort.seat(student), reason="Unfair", now=timezone.now())
    assert "answered" not in get_home_text(student)

    Appeal.objects.update(answer="It stands.", answered_at=timezone.now())
    assert "Staff answered your appeal about “Induction”" in get_home_text(student)
    assert "answered" not in get_home_text(classmate)
    assert get_api_reminders(cohort, student)["appeal_answered_at"]
    cohort.clock.shift(timedelta(days=14))
    assert "Staff answered" not in get_home_text(student)
    assert "Appeal answered" in get_home_text(student)


def test_home_shows_a_self_assessment_only_while_it_can_be_done(make_cohort):
    cohort = make_cohort(2, has_self_assessment=True)
    student, classmate = cohort.students
    assert "Self-assessment" not in get_home_text(student)
    cohort.submit(student)
    cohort.submit(classmate)
    assert "Self-assessment for “Induction”" in get_home_text(student)
    assert get_api_reminders(cohort, student)["is_self_assessment_due"]

    cohort.press("self-assessment", by=student, grade=7)
    assert ["Self-assessment" in get_home_text(one) for one in cohort.students] == [False, True]
    cohort.close()
    assert "Self-assessment" not in get_home_text(classmate)


def test_query_count_does_not_grow_with_assignments_or_courses(make_cohort):
    user, query_counts = make_cohort(1).students[0].user, []
    for course_count in (1, 2, 3):
        cohort = make_cohort(1, has_self_assessment=True)
        student = Enrolment.objects.create(course=cohort.course, user=user, role="student", login=user.login)
        cohort.start_reviewing([student, *cohort.students])
        create_draft(cohort, student, "submission", text="Draft")
        create_draft(cohort, student, cohort.claim(student).draft_name, comment="Draft")
        own_seats = seats(user)
        with statements_sent() as statements:
            reminders = load_reminders(own_seats, timezone.now())
        assert sum(len(one.drafts) for one in reminders.values()) == 2 * course_count
        query_counts.append(len(statements))
    assert len(set(query_counts)) == 1
