"""The pages under Quality, from the reviews to what staff read."""

import re
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone, translation
from lxml import html

from fairmark.accounts.models import User
from fairmark.courses.models import Assignment
from fairmark.grading.runs import run_request
from fairmark.insights.models import Report
from fairmark.insights.reports import report_request, report_request_when_idle
from fairmark.jobs.models import Job
from fairmark.jobs.running import job_run
from fairmark.portal.demo.build import demo_create
from tests.app.cohort import api, browser, words

PAGES = ("quality", "quality-reviewers", "quality-flags")


def check(assignment):
    report = report_request(assignment)
    job_run(report.job_id)
    report.refresh_from_db()
    assert report.job.state == Job.State.DONE
    return report


def graded(make_cohort, students=8, grade=lambda reviewer, author: 4 + author % 5):
    cohort = make_cohort(students, reviews_due=4).start_reviewing().review_all(grade)
    cohort.run()
    return cohort


def test_the_error_is_told_in_points_once_there_are_enough_staff_grades(make_cohort):
    cohort = graded(make_cohort, 12)

    def page_after_grading(*positions):
        for position in positions:
            cohort.staff_grade(cohort.students[position], 2.5 + position % 5)
        cohort.run()
        check(cohort.assignment)
        return cohort.page(cohort.ta, "quality")

    assert "Too few staff grades to tell" in page_after_grading(0, 1, 2, 3)
    page = page_after_grading(4)
    assert "±1.50 points of 10" in page
    assert "differ from staff's by +1.50" in page
    assert "too few staff grades to tell the methods apart" in page
    assert "Calibrated comes clearly closer" in page_after_grading(*range(5, 12))

    link = re.search(
        r'href="([^"]+)">\s*See who it would move', browser(cohort.instructor).get(cohort.url("quality")).text
    )
    assert 'value="calibrated" selected' in browser(cohort.instructor).get(link[1]).text


@pytest.mark.slow
@pytest.mark.parametrize("method", ["mean", "calibrated"])
@pytest.mark.parametrize(("students", "reviewed"), [(0, False), (1, False), (2, True), (6, False), (6, True)])
def test_empty_tiny_and_unreviewed_classes_get_a_report(make_cohort, method, students, reviewed):
    cohort = make_cohort(students, method=method).start_reviewing()
    assert "No grades have been computed yet" in cohort.page(cohort.ta, "quality")
    if reviewed:
        cohort.review_all()
    cohort.run()
    check(cohort.assignment)
    accuracy, reviewers, flags = (cohort.page(cohort.ta, route) for route in PAGES)
    assert "Too few staff grades to tell" in accuracy
    assert ("no grade from anyone" in accuracy) == (students > 0 and not reviewed)
    assert ("How sure is each grade?" in accuracy) == (reviewed and method == "calibrated")
    assert reviewers.count("Pupil") == students
    assert "Nothing stands out" in flags
    assert not re.search(r"\b(nan|inf|None)\b", accuracy + reviewers)


def test_every_plot_has_its_figures_in_a_table_and_is_drawn_alike_where_decimals_have_a_comma(make_cohort):
    cohort = graded(make_cohort, 6, lambda reviewer, author: 5 + author % 2 * 3)
    for position, student in enumerate(cohort.students):
        cohort.staff_grade(student, 4.5 + position % 2 * 3)
    cohort.run()
    check(cohort.assignment)

    def page():
        return html.fromstring(browser(cohort.ta).get(cohort.url("quality")).text).find(".//main")

    against_staff, grades, coverage, order = (
        [[cell.text for cell in row] for row in plot.xpath("following-sibling::details[1]//tbody/tr")]
        for plot in page().iter("svg")
    )
    assert against_staff == [["4 to 5", "3", "5.00", "5.00", "5.00"], ["7 to 8", "3", "8.00", "8.00", "8.00"]]
    assert grades == [["4.5 to 5", "3"], ["7.5 to 8", "3"]]
    assert sum(int(reviews) * int(submissions) for reviews, submissions in coverage) == 24
    assert [place for place, percent in order] == ["2", "3", "4"]

    marks = page().xpath(".//svg/*/@*")
    with translation.override("de"):
        assert page().xpath(".//svg/*/@*") == marks


def test_a_class_in_which_everyone_agrees_exactly_has_no_error(make_cohort):
    cohort = graded(make_cohort, 10, lambda reviewer, author: 10)
    for student in cohort.students:
        cohort.staff_grade(student, 10)
    cohort.run()
    check(cohort.assignment)
    page = cohort.page(cohort.ta, "quality")
    assert "±0.00" in page
    assert "No other method comes clearly closer" in page


def test_a_report_follows_the_newest_run_by_itself_when_the_worker_is_idle(make_cohort):
    cohort = graded(make_cohort)
    newer = run_request(cohort.assignment, now=timezone.now())
    report_request_when_idle()
    assert not Report.objects.exists()
    job_run(newer.job_id)
    for _ in range(2):
        report_request_when_idle()
        job_run(Report.objects.get().job_id)
    assert Report.objects.get().run == newer
    assert "Checked on" in cohort.page(cohort.ta, "quality")


def test_the_page_asks_for_a_missing_report_and_shows_its_progress(make_cohort):
    cohort = graded(make_cohort)
    client, htmx = browser(cohort.ta), {"HX-Request": "true"}
    assert f'hx-post="{cohort.url("quality-start")}" hx-trigger="load"' in client.get(cohort.url("quality")).text
    for _ in range(2):
        client.post(cohort.url("quality-start"), headers=htmx)
    assert "Waiting to start" in words(client.get(cohort.url("quality-progress")))
    job_run(Report.objects.get().job_id)
    assert client.get(cohort.url("quality-progress"), headers=htmx).headers["HX-Refresh"] == "true"


def test_a_report_gives_way_quietly_to_a_new_run_and_is_made_after_all_if_that_fails(make_cohort):
    cohort = graded(make_cohort)
    report = report_request(cohort.assignment)
    newer = run_request(cohort.assignment, now=timezone.now())
    job_run(report.job_id)
    assert Job.objects.get(pk=report.job_id).state == Job.State.DONE
    assert not Report.objects.exists()

    Job.objects.filter(pk=newer.job_id).update(state=Job.State.FAILED)
    report_request_when_idle()
    assert Report.objects.get().run == report.run


def test_the_page_says_when_it_is_out_of_date(make_cohort):
    cohort = graded(make_cohort)
    check(cohort.assignment)
    assert cohort.page(cohort.ta, "quality-staleness") == ""
    asking = f'hx-get="{cohort.url("quality-staleness")}" hx-trigger="load"'
    assert all(asking in browser(cohort.ta).get(cohort.url(route)).text for route in PAGES)
    cohort.assignment.reviews.filter(number=1).update(is_helpful=True)
    assert ["out of date" in cohort.page(cohort.ta, route) for route in PAGES] == [False, True, False]
    check(cohort.assignment)
    assert "out of date" not in cohort.page(cohort.ta, "quality-reviewers")
    cohort.staff_grade(cohort.students[0], 3)
    assert "have changed since" in cohort.page(cohort.ta, "quality-staleness")
    cohort.run()
    assert "as they were before the last computation" in cohort.page(cohort.ta, "quality")
    assert check(cohort.assignment) == Report.objects.get()


@pytest.mark.parametrize(
    ("method", "said"), [("mean", "have changed on an earlier assignment"), ("calibrated", "have changed since")]
)
def test_a_staff_grade_on_an_earlier_assignment_dates_the_report(make_cohort, method, said):
    cohort = graded(make_cohort)
    earlier = cohort.assignment
    cohort.close().new_assignment(method=method)
    later = cohort.assignment
    cohort.start_reviewing().run()
    check(later)
    assert not api(cohort.ta).get(cohort.url("api-quality")).json()["is_stale"]
    cohort.assignment = earlier
    cohort.staff_grade(cohort.students[0], 3)
    cohort.assignment = later
    assert said in cohort.page(cohort.ta, "quality-staleness")
    assert api(cohort.ta).get(cohort.url("api-quality")).json()["is_stale"]


@pytest.mark.slow
def test_reviewers_are_followed_over_the_course_and_can_be_sorted_and_searched(make_cohort):
    def grade(reviewer, author):
        return 4 + author % 4 + {0: 2, 1: -2}.get(reviewer, 0)

    cohort = graded(make_cohort, 10, grade)
    first, (generous, harsh, *_, absent) = cohort.assignment, cohort.students
    first.reviews.filter(reviewer=harsh, number__lte=3).update(is_helpful=True)
    first.reviews.filter(reviewer=harsh, number=1).update(rating=9)
    cohort.close().new_assignment(reviews_due=4)
    cohort.start_reviewing().review_all(grade, cohort.students[:-1]).run()
    cohort.assignment.reviews.filter(reviewer=harsh, number=1).update(rating=6)
    check(cohort.assignment)

    def listed(**query):
        return list(browser(cohort.ta).get(cohort.url("quality-reviewers"), query).context["page"])

    most, *_, least = listed(sort="-bias")
    assert (most.student, least.student) == (generous, harsh)
    assert most.bias > 1 > -1 > least.bias
    assert listed(sort="completion")[0].student == absent
    assert listed(sort="rating")[0].student == listed(sort="-rating")[0].student == harsh  # the unrated come last
    assert [one.student for one in listed(sort="student__user__password")] == cohort.students
    assert [one.student for one in listed(q="surname001")] == [harsh]
    page = cohort.page(cohort.ta, "quality-reviewers")
    assert "8 of 8 3 of 8 7.5 from 2" in page
    assert "4 of 8 0 of 4" in page
    assert check(first).reviewers.get(student=absent).completion == 1  # later work is no part of an earlier report


def test_reviewers_are_listed_by_name_whatever_its_accents(make_cohort):
    cohort, names = graded(make_cohort, 3), ["Zoë Adler", "Élodie Brun", "de Vries"]
    for student, name in zip(cohort.students, names, strict=True):
        student.name = name
        student.save()
    check(cohort.assignment)
    page = browser(cohort.ta).get(cohort.url("quality-reviewers")).context["page"]
    assert [record.student.name for record in page] == names[::-1]


def test_a_flag_shows_its_evidence_as_text_links_to_the_work_and_moves_no_grade(make_cohort):
    cohort = make_cohort(8, reviews_due=4).start_reviewing()
    hasty, *others = cohort.students
    pasted = "<script>alert(1)</script> A fine piece of work, which I much enjoyed reading."
    reviews = [cohort.review(hasty, 10, pasted) for _ in range(4)]
    for student in others:
        while review := cohort.claim(student):
            cohort.clock.shift(timedelta(minutes=5))
            cohort.hand_in(review, 5 + cohort.students.index(review.version.sent_by) % 5)
    cohort.staff_grade(reviews[0].version.sent_by, 3)
    cohort.run()
    before = cohort.grades()
    assert check(cohort.assignment).findings["flags"] == {"copying": 1, "constant": 1, "haste": 1}

    response = browser(cohort.ta).get(cohort.url("quality-flags"))
    assert "&lt;script&gt;alert(1)" in response.text
    assert "Gave 10; staff gave 3" in words(response)
    assert all(response.text.count(cohort.url("submission", one.submission_id)) == 3 for one in reviews)
    only_haste = words(browser(cohort.ta).get(cohort.url("quality-flags"), {"show": "haste"}))
    assert "usually takes 5 min" in only_haste
    assert "Wrote the same comment" not in only_haste
    assert "Nothing matches" in words(browser(cohort.ta).get(cohort.url("quality-flags"), {"q": others[0].name}))
    assert len(browser(cohort.ta).get(cohort.url("quality-flags"), {"q": hasty.name.upper()}).context["page"]) == 3
    cohort.run()
    assert cohort.grades() == before


@pytest.mark.slow
def test_the_demo_has_few_flags_and_its_pages_cost_the_same_queries_at_any_size(db):
    def queries_at(students):
        demo = demo_create(students=students, seed=1)
        assignment = Assignment.objects.get(pk=demo.assignments["grading"])
        # An empty list of flags would save a query.
        assignment.reviews.filter(reviewer__login=demo.students[0].login).update(finished_at=F("assigned_at"))
        flags = check(assignment).findings["flags"]
        assert flags.pop("haste") == 1
        assert flags.get("copying", 0) <= 1
        assert sum(flags.values()) <= students / 20
        client = browser(User.objects.get(login=demo.tas[0].login))
        with CaptureQueriesContext(connection) as queries:
            pages = [client.get(reverse(route, args=[demo.assignments["grading"]])).text for route in PAGES]
        assert not any("reviews_staffgrade" in query["sql"] for query in queries)
        assert pages[0].count("<svg") == 5
        assert not any(re.search(r"style=|<style|<script>", page) for page in pages)
        return len(queries)

    assert queries_at(40) == queries_at(160)
