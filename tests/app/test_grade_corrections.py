"""Staff corrections: rulings, stale forms, amended appeal answers, restored students and republication."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.urls import reverse
from django.utils import timezone
from lxml import html

from fairmark.appeals.models import Appeal
from fairmark.grading.draft import draft_of
from fairmark.grading.models import Grade
from fairmark.jobs.running import job_run
from fairmark.notices.audience import audience
from fairmark.notices.events import Event, Kind, current_events
from fairmark.teams.bars import Bar, bar_add, bar_remove
from fairmark.workflows.dropping import students_drop, students_restore
from tests.app.appeal_helpers import answer_appeal
from tests.app.cohort import api, browser, csv_rows, words
from tests.app.teaming import pair_up
from tests.app.test_assignments import edit
from tests.app.test_extensions import extend


@pytest.fixture
def cohort(make_cohort):
    """Computed but unpublished, with crowd-grades of 5, 6, 7 and 8."""
    cohort = make_cohort(4, review_percent=0).start_reviewing().review_all(lambda reviewer, author: 5 + author)
    cohort.close().run()
    return cohort


def read_version_token(cohort, route, *arguments, within=""):
    page = html.fromstring(browser(cohort.instructor).get(cohort.url(route, *arguments)).text)
    return page.xpath(f"{within}//input[@name='stamp']/@value")[0]


def create_appeal(cohort, student):
    cohort.press("appeal", by=student, reason="See page two")
    return Appeal.objects.get(student=student).pk


def preview_trial(cohort, **changes):
    api(cohort.instructor).put(cohort.url("api-what-if"), changes, content_type="application/json")
    trial = cohort.assignment.trials.get()
    job_run(trial.job_id)
    return trial


def list_changes(cohort):
    return api(cohort.instructor).get(cohort.url("api-publish-changes")).json()["results"]


@pytest.mark.parametrize(
    ("data", "error"),
    [
        ({"kind": "excused", "grade": 9}, "choose “Give a final grade”"),
        ({"kind": "zero", "grade": 9}, "choose “Give a final grade”"),
        ({"kind": "", "reason": "Well done"}, "The computed grade has no note"),
    ],
)
def test_ruling_input_that_would_be_discarded_is_refused(cohort, data, error):
    student = cohort.enrol("Noor Newcomer")
    assert error in words(cohort.press("ruling", student.pk, **data))
    if data["kind"]:
        response = api(cohort.instructor).put(cohort.url("api-ruling", student.pk), data, "application/json")
        assert response.status_code == 400
    assert not cohort.assignment.rulings.exists()


def test_anchor_for_an_excused_student_is_refused(cohort):
    student = cohort.students[0]
    cohort.press("ruling", student.pk, kind="excused")
    assert "is excused or has an override" in words(cohort.press("anchor-student", student.pk, final_grade=6))
    assert not cohort.assignment.anchors.exists()


def test_excusal_message_says_when_the_student_sees_it(cohort):
    student = cohort.students[0]
    assert "sees now that they are excused" in words(cohort.press("ruling", student.pk, kind="excused"))
    assert "You are excused" in cohort.page(student)
    assert "sees now that they are no longer excused" in words(cohort.press("ruling", student.pk, kind=""))
    cohort.publish()
    assert "sees the grade when you publish" in words(cohort.press("ruling", student.pk, kind="excused"))
    assert "You are excused" not in cohort.page(student)


def test_override_from_an_old_tab_does_not_overwrite_a_newer_one(cohort):
    student = cohort.students[0]
    token = read_version_token(cohort, "ruling", student.pk)
    cohort.press("ruling", student.pk, kind="override", grade=4)
    assert "Final grade: 4" in words(cohort.press("ruling", student.pk, kind="override", grade=9, stamp=token))
    assert cohort.column("final_grade")[0] == "4.00"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("route", "data"),
    [
        ("ruling", {"kind": "override", "grade": 9}),
        ("anchor-student", {"final_grade": 9}),
        ("anchor-add", {"crowd_grade": 5, "final_grade": 9}),
        ("letters", {"written": "A 9, F 0"}),
        ("final-scale", {"top": 20}),
        ("what-if", {"crowd_grade": 5, "final_grade": 9}),
    ],
)
def test_value_typed_against_an_older_top_grade_is_not_saved(cohort, route, data):
    student = cohort.students[0]
    arguments = [student.pk] if route in ("ruling", "anchor-student") else []
    if route == "what-if":
        data = data | {"method": "mean", "review_grade_method": "fair", "review_percent": 0}
        data |= {"reviews_due": 5, "rating_percent": 0}

    def read_token():
        if route == "anchor-student":
            return read_version_token(cohort, "grades", within=f"//div[@id='anchor-{student.pk}']")
        return read_version_token(cohort, route, *arguments)

    token = read_token()
    cohort.press("final-scale", top=100)
    draft_key = draft_of(cohort.assignment).key
    assert "Top final grade: 100" in words(cohort.press(route, *arguments, stamp=token, **data))
    assert draft_of(cohort.assignment).key == draft_key
    assert not cohort.assignment.trials.exists()

    cohort.press(route, *arguments, stamp=read_token(), **data)
    assert draft_of(cohort.assignment).key != draft_key or cohort.assignment.trials.exists()


@pytest.mark.slow
def test_new_grade_is_live_only_after_confirming_each_team_members_result(make_cohort):
    cohort = pair_up(make_cohort(4, team_size=2, review_percent=0))
    cohort.start_reviewing(cohort.students[::2]).review_all().close().run()
    cohort.press("final-scale", top=100)
    cohort.publish()
    appellant, teammate = cohort.students[:2]
    appeal_id = create_appeal(cohort, appellant)

    response = cohort.press("appeal-answer", appeal_id, answer="Agreed", new_grade="0.8")
    for student in (appellant, teammate):
        assert f"{student.name} 70.00 8.00 out of 100" in words(response)
    corrected = {"answer": "Agreed", "new_grade": 8}
    response = cohort.press("appeal-answer", appeal_id, confirm=response.context["preview"].key, **corrected)
    assert "Not sent yet" in words(response)
    assert cohort.column("final_grade", "published-csv") == ["70.00"] * 4
    assert Appeal.objects.get().answered_at is None

    cohort.press("appeal-answer", appeal_id, confirm=response.context["preview"].key, **corrected)
    assert cohort.column("final_grade", "published-csv") == ["80.00", "80.00", "70.00", "70.00"]


@pytest.mark.slow
@pytest.mark.parametrize("client_type", ["page", "api"])
def test_amendment_appends_an_answer_and_notifies_the_student(cohort, client_type):
    cohort.publish()
    student = cohort.students[0]
    appeal_id, occasions = create_appeal(cohort, student), set()
    for data in [
        {"answer": "Agreed", "new_grade": 0.8},
        *[{"answer": "A typo", "new_grade": 8, "answer_number": 2}] * 2,
        *[{"answer": "Sorry", "answer_number": 3}] * 2,
    ]:
        cohort.clock.shift(timedelta(minutes=1))
        if client_type == "page":
            answer_appeal(cohort, appeal_id, **data)
        else:
            assert api(cohort.ta).post(cohort.url("api-appeal-answer", appeal_id), data).status_code == 200
        occasions |= {
            event.occasion for event, _ in current_events(timezone.now()) if event.kind is Kind.APPEAL_ANSWERED
        }

    assert len(occasions) == 3
    assert cohort.column("final_grade", "published-csv")[0] == cohort.column("final_grade")[0] == "8.00"
    assert list(Grade.objects.filter(student=student).order_by("pk").values_list("final_grade", flat=True)) == [
        5,
        Decimal("0.8"),
        8,
    ]
    page = cohort.page(student)
    assert "It gave the work 0.8. Agreed" in page
    assert "Your work now has 8. Sorry" in page
    [appeal] = api(student).get(cohort.url("api-results")).json()["appeals"]
    assert [answer["answer"] for answer in appeal["superseded_answers"]] == ["Agreed", "A typo"]


def test_retried_api_answer_changes_nothing_after_later_answers(make_cohort):
    cohort = pair_up(make_cohort(4, team_size=2, review_percent=0))
    cohort.start_reviewing(cohort.students[::2]).review_all().close().run()
    cohort.publish()
    appeal_id, teammate_appeal_id = (create_appeal(cohort, student) for student in cohort.students[:2])
    requests = [
        (appeal_id, {"answer": "Agreed", "new_grade": 8}),
        (appeal_id, {"answer": "A typo", "new_grade": 9, "answer_number": 2}),
        (appeal_id, {"answer": "Sorry", "answer_number": 3}),
        (teammate_appeal_id, {"answer": "Read again", "new_grade": 6}),
    ]

    def post_answer(appeal_id, data):
        return api(cohort.ta).post(cohort.url("api-appeal-answer", appeal_id), data).status_code

    for request in [*requests, *requests[:3]]:
        assert post_answer(*request) == 200
    assert post_answer(appeal_id, {"answer": "From a colleague", "new_grade": 2}) == 409
    assert post_answer(appeal_id, {"answer": "Too far ahead", "answer_number": 5}) == 400
    assert cohort.column("final_grade", "published-csv")[:2] == ["6.00", "6.00"]
    answers = Appeal.objects.get(pk=appeal_id).list_answers()
    assert [(answer.answer, answer.new_grade) for answer in answers] == [("Agreed", 8), ("A typo", 9), ("Sorry", 9)]


def test_appellant_is_told_that_an_override_still_applies(cohort):
    student = cohort.students[0]
    cohort.press("ruling", student.pk, kind="override", grade=3)
    cohort.publish()
    notice = "set your final grade to 3.00. A new grade for your work does not change it"
    assert notice in cohort.page(student, "appeal")
    answer_appeal(cohort, create_appeal(cohort, student), answer="Agreed", new_grade=9)
    assert notice in cohort.page(student)
    assert cohort.column("final_grade", "published-csv")[0] == "3.00"


@pytest.mark.slow
@pytest.mark.parametrize("max_grade", [10, 100])
def test_restored_students_grade_is_the_same_everywhere(cohort, max_grade):
    student = cohort.students[3]
    cohort.publish()
    students_drop(cohort.course, [student], now=timezone.now())
    cohort.press("final-scale", top=max_grade)
    cohort.run()
    cohort.publish()
    students_restore(cohort.course, [student])

    expected, staff, course_id = f"{0.8 * max_grade:.2f}", browser(cohort.instructor), cohort.course.pk
    assert "Your grade 8.00 out of 10" in cohort.page(student)
    assert cohort.column("final_grade", "published-csv")[3] == expected
    row = csv_rows(staff.get(reverse("gradebook-csv", args=[course_id])))[3]
    assert (row[f"Induction (out of {max_grade})"], row["total_percent"]) == (expected, "80.00")
    for sort in ("-total", f"-{cohort.assignment.pk.hex}"):
        assert staff.get(reverse("gradebook", args=[course_id]), {"sort": sort}).context["lines"][0].student == student
    assert expected in csv_rows(staff.get(reverse("lms-csv", args=[course_id, "moodle"])))[3].values()
    listed = api(cohort.instructor).get(cohort.url("api-grades"), {"published": True}).json()["results"]
    assert listed[3]["final_grade"] == float(expected)

    cohort.run()
    assert [change["aspects"] for change in list_changes(cohort)] == ([] if max_grade == 10 else [["scale"]])
    cohort.publish()
    notified = audience(Event(Kind.PUBLISHED, cohort.assignment, "3"), None, timezone.now())
    assert [seat.member for seat in notified] == ([] if max_grade == 10 else [student])


@pytest.mark.slow
@pytest.mark.parametrize("recompute", [False, True])
def test_ranks_and_histogram_include_appeals(cohort, recompute):
    cohort.publish()
    answer_appeal(cohort, create_appeal(cohort, cohort.students[0]), answer="Agreed", new_grade=9)
    if recompute:
        cohort.run()
    context = browser(cohort.instructor).get(cohort.url("grades")).context
    ranks = [(rank, grade.final_grade) for grade, rank, _ in context["rows"]]
    assert ranks == [(1, 9), (2, 8), (3, 7), (4, 6)]
    assert [band.low.crowd for band in context["chart"].bands] == [6, 7, 8, 9]
    move = preview_trial(cohort, review_percent=10).moves.get(student=cohort.students[0])
    assert (move.place_before, move.place_after) == (1, 1)


@pytest.mark.slow
@pytest.mark.parametrize("publish", [False, True])
def test_lowering_reviews_due_after_closing_can_be_undone(make_cohort, publish):
    cohort = make_cohort(4, reviews_due=3)
    bar_add(cohort.instructor, *cohort.students[:2])
    cohort.start_reviewing().review_all(reviewers=cohort.students[:3]).review(cohort.students[3])
    cohort.close().run()
    original_grades = cohort.grades()
    bar_remove(cohort.instructor, Bar.objects.first().pk)

    cohort.press("what-if-apply", trial_id=preview_trial(cohort, reviews_due=1).pk)
    cohort.run()
    assert cohort.column("reviews_due") == ["1"] * 4
    if publish:
        cohort.publish()
    cohort.assignment.refresh_from_db()
    assert "The most is 3" in words(edit(cohort, reviews_due=4))

    trial = preview_trial(cohort, reviews_due=3)
    assert [move.student for move in trial.moves.all()] == [cohort.students[3]]
    cohort.press("what-if-apply", trial_id=trial.pk)
    cohort.run()
    assert cohort.grades() == original_grades


def test_reviews_due_is_not_restored_once_a_student_has_finished_under_the_lower_number(make_cohort):
    cohort = make_cohort(4, reviews_due=3)
    extend(cohort, cohort.students[0], reviews="2027-03-05T12:00")
    edit(cohort.start_reviewing().close(), reviews_due=1)
    cohort.clock.shift(timedelta(days=2))
    assert "The most is 1" in words(edit(cohort, reviews_due=3))


def test_preview_compares_on_one_scale(cohort):
    cohort.publish()
    cohort.press("final-scale", top=100)
    cohort.press("ruling", cohort.students[0].pk, kind="override", grade=55)
    assert [change["moves"] for change in list_changes(cohort)] == [5, 0, 0, 0]
    page = cohort.page(cohort.instructor, "publish")
    assert "5.00 out of 10 55.00 Overridden out of 100 +5.00" in page
    assert "8.00 out of 10 80.00 out of 100 –" in page


def test_preview_lists_changes_to_notes_comments_and_calculations(cohort):
    noted, commented, recalculated, _ = cohort.students
    for student in (noted, recalculated):
        cohort.press("ruling", student.pk, kind="override", grade=9, reason="First note")
    cohort.publish()
    cohort.press("ruling", noted.pk, kind="override", grade=9, reason="Second note")
    assert "1 grade would change" in cohort.page(cohort.instructor, "publish")
    cohort.staff_grade(commented, 6, "A remark")
    cohort.press("anchor-add", crowd_grade=6, final_grade=6)
    cohort.press("anchor-add", crowd_grade=7, final_grade="7.5")
    cohort.press("anchor-add", crowd_grade=8, final_grade=8)
    cohort.run()
    expected = [["note"], ["staff_comment", "calculation"], ["calculation"]]
    assert [change["aspects"] for change in list_changes(cohort)] == expected
    assert f"{noted.name} Your note changes" in cohort.page(cohort.instructor, "publish")


def test_preview_lists_a_staff_grade_that_equals_the_peer_grade(cohort):
    cohort.publish()
    cohort.staff_grade(cohort.students[1], 6)
    cohort.run()
    [change] = list_changes(cohort)
    assert (change["student"]["id"], change["aspects"]) == (cohort.students[1].pk, ["calculation"])


def test_gradebook_sorts_by_total_before_any_publication(cohort):
    response = browser(cohort.instructor).get(reverse("gradebook", args=[cohort.course.pk]), {"sort": "total"})
    assert [line.percent for line in response.context["lines"]] == [None] * 4


def test_preview_states_the_uncertainty_of_the_class_average(make_cohort):
    cohort = make_cohort(4, method="calibrated").start_reviewing().review_all().close()

    def get_uncertainty():
        cohort.run()
        return api(cohort.instructor).get(cohort.url("api-publish-preview")).json()["level_uncertainty"]

    # 1.645 × √(0.10² + 0.20² / 4) × 10
    expected = {"check_count": 0, "unchecked_count": 4, "needs_checks": True, "margin": pytest.approx(2.326, abs=0.001)}
    assert get_uncertainty() == expected
    response = browser(cohort.instructor).get(cohort.url("publish"))
    assert "no spot checks" in words(response)
    assert "up to 2.3 out of 10" in words(response)
    assert f'href="{cohort.url("checks")}">Do spot checks' in response.text

    cohort.staff_grade(cohort.students[0], 7)
    assert get_uncertainty()["check_count"] == 1
    for student in cohort.students[1:]:
        cohort.staff_grade(student, 7)
    assert get_uncertainty() is None
