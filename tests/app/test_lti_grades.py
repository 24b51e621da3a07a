"""Placing an assignment in an LMS, and sending its grades there."""

import threading
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from fairmark.appeals.services import appeal_answer, appeal_create
from fairmark.jobs.models import Job
from fairmark.lti import sending, transport
from fairmark.lti.models import Placement, Score
from fairmark.lti.outbox import scores_retry
from fairmark.lti.tasks import sweep
from fairmark.workflows.dropping import students_drop, students_restore
from tests.app.cohort import browser, words
from tests.app.stand_in_lms import AGS, ASSISTANT, DL, ISSUER, LTI, TEACHER, Lms, field, from_tool, work


@pytest.fixture
def lms(db):
    with Lms() as lms:
        yield lms.register()


@pytest.fixture
def graded(lms, make_cohort):
    """A linked class whose work staff gave 8, ready to be published."""

    def make(students=3, *, placed=True, absent=0):
        cohort = make_cohort(students, review_percent=0)
        lms.link(cohort).sync()
        if placed:
            lms.place(cohort.assignment)
        cohort.start_reviewing(cohort.students[absent:])
        for student in cohort.students[absent:]:
            cohort.staff_grade(student, 8)
        cohort.close().run()
        return cohort

    return make


def rule(cohort, student, kind, grade=None):
    cohort.assignment.rulings.update_or_create(student=student, defaults={"kind": kind, "grade": grade})


def status(cohort):
    return cohort.page(cohort.instructor, "lti-grades")


def wait(cohort, **time):
    cohort.clock.shift(timedelta(**time))
    work()


def test_r21_nothing_before_release_then_two_are_retried_and_one_fails_by_name(lms, graded):
    cohort = graded(30)
    cohort.assignment.top, cohort.assignment.review_percent = 10, 10
    cohort.assignment.save()
    cohort.run()
    work()
    assert not lms.asked("/scores") and not Score.objects.exists()
    assert "Nothing is sent until you publish" in status(cohort)

    lms.faults["s3"], lms.faults["s17"] = [(503, b"")], [(503, b"")]
    lms.faults["s9"] = [(422, {"errors": {"type": "unprocessable_entity", "message": "User is not a student"}})] * 9
    publication = cohort.publish()
    work()
    assert "27 sent, 2 waiting, 1 failed" in status(cohort)
    wait(cohort, seconds=30)
    assert "29 sent, 1 failed" in status(cohort)
    assert f"{cohort.students[9]} 7.20 FailedThe LMS answered 422: User is not a student" in status(cohort)
    assert "29 sent, 1 failed" in cohort.page(cohort.instructor)
    assert {Decimal(str(grade)) for grade in lms.grades().values()} == {publication.grades.first().final_grade}
    assert (len(lms.asked("/scores")), lms.tokens.count(f"{AGS}scope/score")) == (32, 1)

    lms.faults.clear()
    cohort.press("lti-retry")
    work()
    assert "30 sent." in status(cohort)
    assert len(lms.asked("/scores")) == 33


def test_the_page_follows_the_sending_and_its_list_sorts_and_searches(lms, graded):
    cohort = graded()
    first, second, third = cohort.students
    client, url, polling = browser(cohort.instructor), cohort.url("lti-grades"), {"HX-Request": "true"}
    rule(cohort, second, "override", 9)
    lms.faults["s2"] = [(503, b"")]
    cohort.publish()
    assert "hx-trigger" in client.get(url).text
    polled = client.get(url, headers=polling)
    assert ("about to be sent" in polled.text, "HX-Request" in polled["Vary"]) == (True, True)
    work()
    assert client.get(url, headers=polling).headers["HX-Refresh"] == "true"
    assert "hx-trigger" not in client.get(url).text  # the one that waits could do so for hours

    def listed(**query):
        return [score.student for score in client.get(url, query).context["page"]]

    assert listed() == [third, first, second]
    assert listed(sort="-grade") == [second, first, third]
    assert listed(q=second.name) == [second]


def test_a_score_has_what_canvas_and_moodle_need(lms, graded):
    graded().publish()
    work()
    assert lms.asked("/scores")[0][1]["Content-Type"] == "application/vnd.ims.lis.v1.score+json"
    assert lms.gradebook["s0"] == {
        "userId": "s0",
        "timestamp": "2027-03-04T09:00:00.000+00:00",
        "scoreGiven": 8,
        "scoreMaximum": 10,
        "activityProgress": "Completed",
        "gradingProgress": "FullyGraded",
        "https://canvas.instructure.com/lti/submission": {"new_submission": False},
    }


def test_only_a_ruling_makes_a_zero_and_an_excused_student_is_sent_nothing(lms, graded):
    cohort = graded(4, absent=2)
    rule(cohort, cohort.students[0], "excused")
    rule(cohort, cohort.students[1], "zero")
    cohort.publish()
    work()
    assert lms.grades() == {"s1": 0, "s2": 8, "s3": 8}
    assert "Excused Nothing sent Excuse them there by hand" in status(cohort)


def test_a_grade_that_is_later_excused_is_taken_back_once_and_drafts_change_nothing(lms, graded):
    cohort = graded()
    cohort.publish()
    work()
    rule(cohort, cohort.students[0], "excused")
    work()
    assert lms.grades()["s0"] == 8
    cohort.publish()
    work()
    assert lms.grades() == {"s0": None, "s1": 8, "s2": 8}
    assert "Check that the earlier grade is gone. Excuse them there by hand" in status(cohort)
    cohort.press("lti-retry", everyone="")
    work()
    assert len(lms.asked("/scores")) == 3 + 1 + 2


def test_an_appeal_sends_one_grade_with_a_later_timestamp_even_in_the_same_second(lms, graded):
    cohort = graded()
    cohort.publish()
    work()
    now = timezone.now()
    appeal_create(cohort.seat(cohort.students[1]), reason="See line 3", now=now)
    appeal = cohort.assignment.appeals.get()
    appeal_answer(cohort.seat(cohort.instructor), appeal, answer="Agreed", new_grade=Decimal("9.125"), now=now)
    work()
    assert lms.grades() == {"s0": 8, "s1": 9.13, "s2": 8}
    assert len(lms.asked("/scores")) == 4


def test_a_grade_that_changes_while_it_is_on_its_way_is_sent_again(lms, graded, monkeypatch):
    def overtaken(*arguments):
        monkeypatch.undo()
        rule(cohort, cohort.students[0], "override", 5)
        cohort.publish()
        sweep()
        return sending.call(*arguments)

    cohort = graded()
    cohort.publish()
    monkeypatch.setattr(sending, "call", overtaken)
    work()
    assert lms.grades()["s0"] == 5


def test_a_silent_lms_costs_one_timeout_and_is_tried_less_and_less_often(lms, graded, monkeypatch):
    cohort, release = graded(), threading.Event()
    cohort.publish()
    monkeypatch.setattr(transport, "TIMEOUT_SECONDS", 0.5)
    lms.scripted["/columns/0/scores"] = lambda *_: (release.wait(), b"")
    work()
    release.set()
    assert len(lms.asked("/scores")) == 1
    assert "did not answer in time. Next try" in status(cohort)

    lms.scripted["/columns/0/scores"], waits = lambda *_: (502, b""), []
    while score := Score.objects.filter(state="queued").first():
        waits.append((score.due_at - timezone.now()).total_seconds() / 60)
        cohort.clock.move_to(score.due_at)
        work()
    assert waits == [0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256, 360]
    assert "0 sent, 3 failed" in status(cohort)


def test_an_lms_that_asks_for_a_pause_gets_it_and_a_revoked_token_is_replaced(lms, graded):
    cohort = graded()
    cohort.publish()
    lms.faults["s0"] = [(429, b"", ("Retry-After", "600"))]
    work()
    wait(cohort, seconds=599)
    assert len(lms.asked("/scores")) == 1
    lms.tokens[-1] = "revoked"
    wait(cohort, seconds=1)
    assert len(lms.grades()) == 3


def test_a_long_queue_is_sent_in_short_jobs_one_at_a_time(lms, graded, monkeypatch):
    graded().publish()
    monkeypatch.setattr(sending, "JOB_SECONDS", 0)
    sweep()
    sweep()
    assert Job.objects.filter(kind="lti scores").count() == 1
    for sent in (1, 2, 3):
        work()
        assert len(lms.grades()) == sent


def test_a_grade_waits_for_a_student_whom_the_lms_does_not_know_and_none_goes_for_the_dropped(lms, graded):
    cohort = graded()
    cohort.students[0].lms_member.delete()
    cohort.publish()
    students_drop(cohort.course, [cohort.students[1]], now=timezone.now())
    lms.platform.links.update(sync_tried_at=timezone.now())
    work()
    assert "1 sent, 1 not in the LMS" in status(cohort)
    lms.sync()
    work()
    assert set(lms.grades()) == {"s0", "s2"}


def test_restored_students_score_survives_a_publication_that_omitted_them(lms, graded):
    cohort = graded()
    student = cohort.students[1]
    cohort.publish()
    work()
    students_drop(cohort.course, [student], now=timezone.now())
    cohort.press("final-scale", top=100)
    cohort.run()
    cohort.publish()
    wait(cohort, seconds=5)
    students_restore(cohort.course, [student])
    wait(cohort, seconds=5)
    score = Score.objects.get(student=student)
    assert (score.given, score.maximum, score.state) == (80, 100, Score.State.SENT)


def test_an_assignment_that_was_not_placed_is_sent_only_when_asked_to_one_new_column(lms, graded):
    cohort = graded(placed=False)
    cohort.publish()
    work()
    assert "its grades are not sent" in status(cohort)
    for _ in range(2):
        cohort.press("lti-column")
        work()
    assert (len(lms.column_list), len(lms.grades())) == (1, 3)


def test_with_no_column_it_says_so_and_a_launch_mends_it(lms, graded):
    cohort = graded()
    column = lms.column_list.pop()["id"]
    cohort.publish()
    work()
    assert "shows no column" in status(cohort)
    claims = {f"{LTI}custom": {"assignment": str(cohort.assignment.pk)}, f"{AGS}claim/endpoint": {"lineitem": column}}
    assert lms.launch("teacher", TEACHER, claims).wsgi_request.path == cohort.url("assignment")
    work()
    assert "3 sent." in status(cohort)
    lms.launch("ada", claims=claims | {f"{AGS}claim/endpoint": {"lineitem": f"{lms.url}/columns/9"}}, name="Ada O")
    assert Placement.objects.get().column_url == column


def open_activity(lms, assignment, column):
    claims = {f"{LTI}custom": {"assignment": str(assignment.pk)}, f"{AGS}claim/endpoint": {"lineitem": column}}
    lms.launch("teacher", TEACHER, claims)


def test_opening_a_copy_of_the_activity_does_not_send_the_grades_there(lms, graded):
    cohort = graded()
    cohort.publish()
    work()
    open_activity(lms, cohort.assignment, copy := f"{lms.url}/columns/9")
    assert Placement.objects.get().column_url == lms.column_list[0]["id"]

    lms.scripted["/columns/0/scores"] = lambda *_: (404, b"")  # the original is deleted
    scores_retry(cohort.seat(cohort.instructor), everyone=True, now=timezone.now())
    wait(cohort, seconds=5)
    open_activity(lms, cohort.assignment, copy)
    assert Placement.objects.get().column_url == copy


def test_two_assignments_never_share_a_column(lms, graded):
    cohort = graded()
    first, [own] = cohort.assignment, lms.column_list
    lms.column_list.append(copy := own | {"id": f"{lms.url}/columns/9"})
    open_activity(lms, first, copy["id"])
    cohort.new_assignment()
    open_activity(lms, second := cohort.assignment, copy["id"])

    cohort.assignment = first
    cohort.publish()
    work()
    assert dict(Placement.objects.values_list("assignment", "column_url")) == {
        first.pk: own["id"],
        second.pk: copy["id"],
    }
    assert "3 sent." in status(cohort)


@pytest.mark.parametrize("way", ["column", "redirect"])
def test_no_grade_goes_to_a_host_that_is_not_registered(lms, graded, way):
    cohort = graded()
    with Lms() as other:
        if way == "column":
            lms.column_list[0]["id"] = f"{other.url}/columns/0"
        lms.scripted["/columns/0/scores"] = lambda *_: (307, b"", ("Location", f"{other.url}/scores"))
        cohort.publish()
        work()
        assert not other.requests
    assert "0 sent, 3 failed" in status(cohort)


def test_the_status_pages_queries_do_not_grow(lms, graded):
    def queries():
        with CaptureQueriesContext(connection) as made:
            status(cohort)
        return len(made)

    cohort = graded(6)
    cohort.publish()
    work()
    many = queries()
    Score.objects.exclude(student=cohort.students[0]).delete()
    assert queries() == many


def test_deep_linking_needs_no_cookie_and_places_an_assignment_with_its_column(lms, make_cohort):
    cohort = make_cohort(0, title="<b>Induction</b>")
    page = lms.link(cohort).choosing(data="opaque & kept")
    assert "&lt;b&gt;Induction" in page.text and not page.cookies
    assert f"frame-ancestors {lms.url}" in page["Content-Security-Policy"]
    back = lms.choose(page, cohort.assignment.pk)
    assert f'action="{lms.url}/return"' in back.text
    response = from_tool(field(back, "JWT"), ISSUER)
    said = [response[name] for name in ("iss", f"{LTI}message_type", f"{LTI}deployment_id", f"{DL}data")]
    assert said == ["client-1", "LtiDeepLinkingResponse", "deployment-1", "opaque & kept"]
    assert response[f"{DL}content_items"] == [
        {
            "type": "ltiResourceLink",
            "title": "<b>Induction</b>",
            "url": "http://testserver/lti/launch/",
            "custom": {"assignment": str(cohort.assignment.pk)},
            "lineItem": {"label": "<b>Induction</b>", "scoreMaximum": 10, "resourceId": str(cohort.assignment.pk)},
        }
    ]


def test_deep_linking_is_for_instructors_and_their_own_course(lms, make_cohort, client):
    cohort, other = make_cohort(0), make_cohort(0)
    assert "not linked to one in Fairmark yet" in words(lms.choosing())
    page = lms.link(cohort).choosing()
    assert "can no longer be placed" in words(lms.choose(page, other.assignment.pk))
    assert "has expired" in words(client.post(reverse("lti-choose"), {"launch": field(page, "launch"), "proof": "0"}))
    assert "Only an instructor" in words(lms.choosing(ASSISTANT))
    assert "not one of its registered hosts" in words(lms.choosing(deep_link_return_url="https://elsewhere.example/"))
    assert "takes no links to tools" in words(lms.choosing(accept_types=["file"]))
    assert not Placement.objects.exists()
