"""Previewing other settings, and applying them."""

from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from fairmark.courses.models import AuditEntry
from fairmark.insights.models import Trial
from fairmark.jobs.models import Job
from fairmark.jobs.running import job_run
from tests.app.cohort import browser, words


def graded(make_cohort, students):
    cohort = make_cohort(students, reviews_due=3).start_reviewing()
    cohort.review_all(lambda reviewer, author: 3 + author % 5 + reviewer % 3).staff_grade(cohort.students[0], 2)
    cohort.students[0].reviews.update(rating=1)
    cohort.close().run()
    return cohort


@pytest.fixture
def cohort(make_cohort):
    return graded(make_cohort, 8)


def work_off():
    for job in Job.objects.filter(state=Job.State.QUEUED):
        job_run(job.pk)


def ask(cohort, **changes):
    """Send the form as it is shown, but for the changes."""
    shown = browser(cohort.instructor).get(cohort.url("what-if")).context["form"].initial
    return words(cohort.press("what-if", **shown | changes))


def preview(cohort, **changes):
    assert "Waiting to start" in ask(cohort, **changes)
    work_off()
    return Trial.objects.get()


def apply(cohort, trial):
    page = words(cohort.press("what-if-apply", trial_id=trial.pk))
    work_off()
    return page


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [
        {"method": "calibrated"},
        {"review_grade_method": "random-baseline"},
        {"review_percent": 60},
        {"rating_percent": 50},
        {"shifts_to_staff": True},
        {"crowd_grade": "6", "final_grade": "7,5"},
        {"method": "median", "review_percent": 0, "crowd_grade": 5, "final_grade": 4},
    ],
)
def test_a_preview_changes_nothing_and_applying_it_gives_exactly_what_it_showed(cohort, changes):
    before, audited = cohort.column("final_grade"), AuditEntry.objects.count()
    trial = preview(cohort, **changes)
    moves = {move.student: (f"{move.before:.2f}", f"{move.after:.2f}") for move in trial.moves.all()}
    assert moves
    assert f"{len(moves)} of 8 final grades would move" in cohort.page(cohort.instructor, "what-if")
    assert (cohort.column("final_grade"), AuditEntry.objects.count()) == (before, audited)

    assert "The changes are applied" in apply(cohort, trial)
    happened = zip(cohort.students, before, cohort.column("final_grade"), strict=True)
    assert moves == {student: (old, new) for student, old, new in happened if old != new}
    assert AuditEntry.objects.count() > audited
    assert "have changed since" not in cohort.page(cohort.instructor, "grades")


def test_the_page_names_the_changes_and_lists_the_largest_move_first(cohort):
    outcome = preview(cohort, method="median", review_percent=50).outcome
    response = browser(cohort.instructor).get(cohort.url("what-if"))
    assert "Mean → Median" in words(response)
    assert "25 → 50" in words(response)
    changes = [float(move.change) for move in response.context["page"]]
    assert changes == sorted(changes, key=abs, reverse=True)
    assert outcome["largest"] == changes[0]
    assert outcome["average_after"] - outcome["average_before"] == pytest.approx(sum(changes) / 8)


def test_the_moves_can_be_sorted_and_searched(cohort):
    preview(cohort, method="median", review_percent=50)

    def listed(**query):
        return list(browser(cohort.instructor).get(cohort.url("what-if"), query).context["page"])

    grades = [move.after for move in listed(sort="-after")]
    assert grades == sorted(grades, reverse=True) != [move.after for move in listed()]
    assert [move.student for move in listed(q="surname001")] == [cohort.students[1]]


def test_the_same_settings_move_nobody_and_offer_nothing_to_apply(cohort):
    preview(cohort)
    page = cohort.page(cohort.instructor, "what-if")
    assert "No final grade would move" in page
    assert "Apply these changes" not in page


def test_an_overridden_grade_stays_and_the_final_scale_is_used(cohort):
    cohort.press("final-scale", top=100)
    cohort.press("ruling", cohort.students[1].pk, kind="override", grade=55)
    moves = preview(cohort, crowd_grade=6, final_grade=80).moves.all()
    assert {move.student for move in moves} == set(cohort.students) - {cohort.students[1]}
    assert max(move.after for move in moves) > Decimal(80)


def test_an_anchor_alone_is_applied_without_a_new_run_and_only_once(cohort):
    trial = preview(cohort, crowd_grade=6, final_grade=7)
    apply(cohort, trial)
    audited = AuditEntry.objects.count()
    apply(cohort, trial)
    assert (cohort.assignment.runs.count(), AuditEntry.objects.count()) == (1, audited)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"crowd_grade": 7, "final_grade": 5}, "would reverse the order"),
        ({"crowd_grade": 7, "final_grade": 11}, "Give a grade from 0 to 10"),
        ({"crowd_grade": 7}, "An anchor needs both grades"),
        ({"review_percent": 101}, "less than or equal to 100"),
        ({"method": "tarot"}, "Select a valid choice"),
    ],
)
def test_what_could_not_be_applied_is_not_previewed(cohort, changes, reason):
    cohort.press("anchor-add", crowd_grade=5, final_grade=6)
    assert reason in ask(cohort, **{"review_percent": 40} | changes)
    cohort.assignment.refresh_from_db()
    assert (Trial.objects.count(), cohort.assignment.review_percent) == (0, 25)


def test_a_method_that_cannot_grade_the_class_says_why_and_cannot_be_applied(cohort):
    apply(cohort, preview(cohort, method="sabtxt-bow"))
    assert "It needs 20" in cohort.page(cohort.instructor, "what-if")
    cohort.assignment.refresh_from_db()
    assert cohort.assignment.method == "mean"


@pytest.mark.slow
@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda cohort: cohort.staff_grade(cohort.students[2], 9),
        lambda cohort: cohort.press("anchor-add", crowd_grade=5, final_grade=6),
        lambda cohort: cohort.run("median"),
    ],
)
def test_a_preview_that_has_been_overtaken_cannot_be_applied(cohort, meanwhile):
    trial = preview(cohort, review_percent=60)
    meanwhile(cohort)
    assert "Preview it again" in cohort.page(cohort.instructor, "what-if")
    apply(cohort, trial)
    cohort.assignment.refresh_from_db()
    assert cohort.assignment.review_percent == 25


def test_an_old_tab_cannot_apply_a_preview_that_it_did_not_show(cohort):
    shown = preview(cohort, review_percent=60)
    preview(cohort, review_percent=90)
    apply(cohort, shown)
    cohort.assignment.refresh_from_db()
    assert cohort.assignment.review_percent == 25


def test_work_that_was_graded_since_the_draft_shows_as_a_move(make_cohort):
    cohort = make_cohort(3).start_reviewing().close()
    cohort.run()
    cohort.staff_grade(cohort.students[0], 8)
    [move] = preview(cohort).moves.all()
    assert (move.before, move.after, move.change) == (None, 6, None)
    assert "these moves include what has changed" in cohort.page(cohort.instructor, "what-if")


def test_an_empty_class_can_be_previewed_once_it_has_a_run(make_cohort):
    cohort = make_cohort(0)
    assert "No grades have been computed yet" in ask(cohort)
    cohort.run()
    preview(cohort, review_percent=10)
    assert "No final grade would move" in cohort.page(cohort.instructor, "what-if")


@pytest.mark.slow
def test_a_preview_takes_the_same_queries_at_any_size(make_cohort):
    def queries_at(students):
        cohort = graded(make_cohort, students)
        with CaptureQueriesContext(connection) as queries:
            ask(cohort, review_percent=60)
            work_off()
            assert "Largest moves first" in cohort.page(cohort.instructor, "what-if")
        return len(queries)

    assert queries_at(5) == queries_at(15)
