"""Files for an LMS, and the gradebook's own."""

import csv
import io
from decimal import Decimal

import openpyxl
import pytest
from django.db import connection
from django.db.models import OuterRef, Subquery
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from fairmark.appeals.services import appeal_create
from fairmark.courses.models import Enrolment
from fairmark.grading.models import Grade, Result
from fairmark.lms.formats import FORMATS
from fairmark.reviews.models import Score
from fairmark.submissions.models import Version
from fairmark.workflows.dropping import students_drop
from tests.app.appeal_helpers import answer_appeal
from tests.app.cohort import browser, csv_rows, words


def change(row, **fields):
    type(row).objects.filter(pk=row.pk).update(**fields)
    row.refresh_from_db()


@pytest.fixture
def cohort(make_cohort):
    """Graded with a mean of 7, 8 and 8; waiting for staff; zero; excused."""
    cohort = make_cohort(4, review_percent=0, title="Essay 1")
    for number, student in enumerate(cohort.students):
        keys = {"student_id": f"004120{number}", "lms_login": f"pupil{number}", "lms_id": f"5011{number}"}
        change(student, email=f"p{number}@uni.example", section="AB"[number % 2], **keys)
    graded, pending, zero, excused = cohort.students
    cohort.start_reviewing([graded])
    for reviewer, grade in ((pending, 7), (zero, 8), (excused, 8)):
        cohort.review(reviewer, grade)
    team = cohort.assignment.teams.create()
    team.members.create(assignment=cohort.assignment, student=pending)
    work = cohort.assignment.submissions.create(team=team)
    change(work, current=work.versions.create(number=1, sent_by=pending, received_at=cohort.assignment.opens_at))
    cohort.close().run()
    cohort.press("ruling", zero.pk, kind="zero")
    cohort.press("ruling", excused.pk, kind="excused")
    cohort.publish()
    return cohort


def get(cohort, route, *arguments, by=None, **query):
    return browser(by or cohort.instructor).get(reverse(route, args=[cohort.course.pk, *arguments]), query)


def table(cohort, lms, **query):
    return list(csv.reader(io.StringIO(get(cohort, "lms-csv", lms, **query).text, newline="")))


def set_columns(cohort, lms, header="", points="", **more):
    data = {f"header-{cohort.assignment.pk}": header, f"points-{cohort.assignment.pk}": points, **more}
    return browser(cohort.instructor).post(reverse("lms-columns", args=[cohort.course.pk, lms]), data, follow=True)


def publish_another(cohort, title):
    cohort.new_assignment(title=title, reviews_due=1)
    cohort.start_reviewing().review_all().close().run()
    cohort.publish()


def test_each_lms_gets_its_own_file_with_ungraded_zero_and_excused_kept_apart(cohort):
    set_columns(cohort, "canvas", "88101", 20)
    set_columns(cohort, "blackboard", "Essay I [Total Pts: 20 Score] |410233")
    set_columns(cohort, "d2l", "Essay I Points Grade <Numeric MaxPoints:20 Weight:10>")
    files = {lms: get(cohort, "lms-csv", lms).content.decode().split("\r\n")[:-1] for lms in FORMATS}
    assert files["canvas"] == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Essay 1 (88101)",
        "Points Possible,,,,,20.00",
        "Pupil Surname000x,50110,0041200,pupil0,A,15.33",
        "Pupil Surname001x,50111,0041201,pupil1,B,",
        "Pupil Surname002x,50112,0041202,pupil2,A,0.00",
        "Pupil Surname003x,50113,0041203,pupil3,B,EX",
    ]
    assert files["moodle"] == [
        *("Email address,Essay 1", "p0@uni.example,7.67", "p1@uni.example,", "p2@uni.example,0.00", "p3@uni.example,")
    ]
    assert files["blackboard"] == [
        '"Username","Essay I [Total Pts: 20 Score] |410233"',
        *('"pupil0","15.33"', '"pupil1",""', '"pupil2","0.00"', '"pupil3",""'),
    ]
    assert files["d2l"] == [
        "OrgDefinedId,Essay I Points Grade,End-of-Line Indicator",
        *("#0041200,15.33,#", "#0041201,,#", "#0041202,0.00,#", "#0041203,,#"),
    ]
    page = words(get(cohort, "lms", "moodle"))
    assert "Excuse by hand in Moodle Pupil Surname003x No grade yet Pupil Surname001x" in page
    assert "by hand" not in words(get(cohort, "lms", "canvas"))


@pytest.mark.parametrize(
    ("final", "points", "sent"),
    [("7.666666667", 100, "76.67"), ("8.125", 10, "8.13"), ("1.668333333", 30, "5.01"), ("10", 1000, "1000.00")],
)
def test_r19_a_scaled_grade_is_rounded_once(cohort, final, points, sent):
    Grade.objects.filter(student=cohort.students[0]).update(final_grade=Decimal(final))
    set_columns(cohort, "moodle", points=points)
    assert table(cohort, "moodle")[1][1] == sent


def test_files_hold_appeals_and_nothing_unpublished(cohort):
    student = cohort.students[0]
    appeal_create(cohort.seat(student), reason="Too low", now=timezone.now())
    answer_appeal(cohort, cohort.assignment.appeals.get().pk, answer="Agreed", new_grade=9)
    cohort.press("ruling", student.pk, kind="override", grade=1)
    cohort.run("median")
    published = cohort.assignment
    cohort.new_assignment(title="Unpublished")
    assert table(cohort, "moodle")[:2] == [["Email address", "Essay 1"], ["p0@uni.example", "9.00"]]
    assert table(cohort, "moodle", assignment=published.pk) == table(cohort, "moodle")
    assert get(cohort, "lms-csv", "moodle", assignment=cohort.assignment.pk).status_code == 302
    assert get(cohort, "lms-csv", "moodle", assignment="nonsense").status_code == 404


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lms", "title", "header"),
    [
        ("canvas", "Essay Final Grade", "Essay Final-Grade"),
        ("canvas", "Essay (2)", "Essay [2]"),
        ("canvas", "Section", "Section - 2"),
        ("moodle", "=Essay\n1", "Essay 1"),
        ("moodle", "email address", "email address - 2"),
        ("blackboard", "Essay |2", "Essay /2"),
    ],
)
def test_titles_that_an_importer_would_skip_or_misread_are_changed(cohort, lms, title, header):
    change(cohort.assignment, title=title)
    assert table(cohort, lms)[0][-1] == header
    assert header in words(get(cohort, "lms", lms))


def test_titles_that_collide_keep_their_own_columns_in_every_file(cohort):
    first = cohort.assignment
    publish_another(cohort, "essay 1")
    assert table(cohort, "canvas")[0][5:] == ["Essay 1", "essay 1 - 2"]
    assert table(cohort, "canvas", assignment=cohort.assignment.pk)[0][5:] == ["essay 1 - 2"]
    twice = set_columns(cohort, "canvas", "Other (7)", **{f"header-{first.pk}": "7", f"points-{first.pk}": ""})
    assert "“Essay 1” goes to that column already" in words(twice)
    set_columns(cohort, "canvas", "Final Score (7)")
    assert table(cohort, "canvas")[0][5:] == ["Essay 1", "Final-Score (7)"]


def test_points_that_contradict_a_pasted_header_are_refused(cohort):
    assert "gives 20 points, not 25" in words(set_columns(cohort, "blackboard", "E [Total Pts: 20 Score] |4", 25))
    assert "gives 0 points" in words(set_columns(cohort, "blackboard", "E [Total Pts: 0 Text] |4"))
    assert "show a score" in words(set_columns(cohort, "blackboard", "E [Total Pts: 20 Percentage] |4"))
    assert "are unclear" in words(set_columns(cohort, "d2l", "E Points Grade <Numeric MaxPoints:12,5>"))
    assert "makes a new column" in words(get(cohort, "lms", "blackboard"))


def test_ids_go_out_as_they_are_and_students_without_one_are_named_and_left_out(cohort):
    dashed, formula, keyless, by_address = cohort.students
    change(dashed, lms_login="-pupil", lms_id="12ab", name="=Points Possible")
    change(formula, lms_login="=HYPERLINK(1)")
    change(keyless, lms_login="", lms_id="", student_id="", email="")
    change(by_address, lms_login="", lms_id="", student_id="")
    assert [row[0] for row in table(cohort, "blackboard")] == ["Username", "-pupil"]
    assert [row[:4] for row in table(cohort, "canvas")[2:]] == [
        ["'=Points-Possible", "", "0041200", "-pupil"],
        [by_address.name, "", "", "p3@uni.example"],
    ]
    page = words(get(cohort, "lms", "blackboard"))
    assert "3 students are not in the file" in page
    assert f"{formula}; {keyless}; {by_address}" in page
    set_columns(cohort, "blackboard", key="email")
    assert len(table(cohort, "blackboard")) == 4


def test_canvas_gets_no_row_that_it_would_match_by_name_or_to_a_classmate(cohort):
    nameless, twin, other_twin, numbered = cohort.students
    change(nameless, lms_id="12ab", student_id="", lms_login="", email="")
    change(twin, lms_id="", student_id=other_twin.student_id)
    assert [row[0] for row in table(cohort, "canvas")[2:]] == [numbered.name]
    change(twin, student_id=numbered.lms_id)  # the same digits in another column are no clash
    assert [row[0] for row in table(cohort, "canvas")[2:]] == [twin.name, other_twin.name, numbered.name]


def test_moodle_gets_nobody_whom_it_would_stop_at(cohort):
    stays, dropped, auditor, other = cohort.students
    students_drop(cohort.course, [dropped], now=timezone.now())
    assert "“who@uni.example” is nobody here" in words(set_columns(cohort, "moodle", left_out="who@uni.example"))
    assert f"as you asked: {auditor}" in words(set_columns(cohort, "moodle", left_out="P2@uni.example"))
    assert [row[0] for row in table(cohort, "moodle")] == ["Email address", stays.email, other.email]
    change(other, email="")
    assert [row[0] for row in table(cohort, "moodle")] == ["ID number", stays.student_id, other.student_id]


def test_r23_a_workbook_keeps_text_as_text_and_ids_keep_their_zeros(cohort):
    change(cohort.students[0], name="=1+1")
    sheet = openpyxl.load_workbook(io.BytesIO(get(cohort, "gradebook-xlsx").content)).active
    rows = {row[2].value: row for row in sheet.iter_rows()}
    assert (rows["0041200"][0].value, rows["0041200"][0].data_type) == ("=1+1", "s")
    assert [(rows[f"004120{n}"][4].value, rows[f"004120{n}"][6].value) for n in range(4)] == [
        *((7.67, "graded"), (None, "pending"), (0, "zero"), (None, "excused"))
    ]


def test_downloads_leave_out_the_dropped_and_other_sections(cohort):
    def logins(member):
        files = [get(cohort, "gradebook-csv", by=member)]
        files += [browser(member).get(cohort.url(route)) for route in ("draft-csv", "published-csv")]
        [same] = {tuple(row["login"] for row in csv_rows(file)) for file in files}
        return list(same)

    first, second, third, fourth = cohort.students
    students_drop(cohort.course, [fourth], now=timezone.now())
    change(cohort.ta, only_sections=["B"])
    assert logins(cohort.instructor) == [first.login, second.login, third.login]
    assert logins(cohort.ta) == [second.login]
    assert first.name not in words(get(cohort, "gradebook", by=cohort.ta))
    assert csv_rows(browser(cohort.ta).get(cohort.url("reviews-csv"))) == []


@pytest.mark.slow
def test_r22_exports_make_as_many_queries_for_1000_students_as_for_50(make_cohort):
    def queries(size):
        cohort = make_cohort(0)
        cohort.close().run()
        publication, assignment = cohort.publish(), cohort.assignment
        grow(assignment, publication, size)
        urls = [cohort.url(route) for route in ("published-csv", "draft-csv", "reviews-csv", "assignment-export")]
        urls += [reverse(name, args=[cohort.course.pk]) for name in ("gradebook-csv", "gradebook-xlsx")]
        urls += [reverse(name, args=[cohort.course.pk, "canvas"]) for name in ("lms", "lms-csv")]
        client = browser(cohort.instructor)
        with CaptureQueriesContext(connection) as made:
            sizes = [len(client.get(url).getvalue()) for url in urls]
        assert min(sizes) > size
        return len(made)

    assert queries(1000) == queries(50)


def grow(assignment, publication, size):
    """Students who each hand in, write three reviews and have a published grade, made in bulk."""

    def made(manager, rows):
        return manager.bulk_create(manager.model(**row) for row in rows)

    now, at = timezone.now(), {"assignment": assignment}
    people = ({"course": assignment.course, "role": "student", "login": f"s{n}", "lms_id": str(n)} for n in range(size))
    students = made(Enrolment.objects, people)
    teams = made(assignment.teams, [at] * size)
    made(assignment.team_members, (at | {"team": t, "student": s} for t, s in zip(teams, students, strict=True)))
    work = made(assignment.submissions, (at | {"team": team} for team in teams))
    sent = {"number": 1, "text": "A proof.", "received_at": now, "sent_by": students[0]}
    versions = made(Version.objects, (sent | {"submission": one} for one in work))
    assignment.submissions.update(current=Subquery(Version.objects.filter(submission=OuterRef("pk")).values("pk")))
    done = at | {"state": "submitted", "grade": 5, "rank": 1, "likelihood": 100, "assigned_at": now, "finished_at": now}
    given = (
        done | {"reviewer": one, "number": k, "submission": work[n - k], "version": versions[n - k]}
        for n, one in enumerate(students)
        for k in (1, 2, 3)
    )
    criterion = assignment.rubric.criteria.get()
    made(
        Score.objects, ({"review": one, "criterion": criterion, "points": 5} for one in made(assignment.reviews, given))
    )
    zeros = dict.fromkeys(("place", "is_from_staff", "review_grade", "reviews_done", "reviews_due", "review_part"), 0)
    results = made(Result.objects, (zeros | {"run": publication.run, "student": one} for one in students))
    shown = {"publication": publication, "status": "graded", "final_grade": 5, "shown_since": now}
    made(Grade.objects, (shown | {"student": one.student, "result": one} for one in results))
