from decimal import Decimal
from importlib import import_module
from statistics import fmean
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse

from fairmark.common.errors import Refused
from fairmark.grading.consensus.review_grades import REVIEW_GRADES
from fairmark.grading.runs import is_out_of_date
from fairmark.reviews.models import Review
from fairmark.reviews.withdrawing import reviews_withdraw
from fairmark.submissions.models import Submission
from tests.app.cohort import browser, words
from tests.app.test_contested import add_reviews, assign_review


def done(cohort, student):
    """As the student's page and the run each count it."""
    cohort.run()
    counted = cohort.grades()[cohort.students.index(student)]["reviews_done"]
    assert f"Your reviews {counted} of" in cohort.page(student)
    return int(counted)


def test_declined_work_goes_to_the_next_reviewer_and_staff_read_why(make_cohort):
    cohort = make_cohort(5, reviews_due=1)
    *authors, a, b, c = cohort.students
    cohort.start_reviewing(authors).review(c)
    declined = cohort.decline(a, "The zip is broken")
    assert cohort.claim(b).submission == declined.submission
    assert "The zip is broken" in cohort.page(cohort.ta, "declines")
    assert done(cohort, a) == 1


def test_decline_needs_a_reason_and_is_final(make_cohort):
    cohort = make_cohort(3).start_reviewing()
    review, client = cohort.claim(cohort.students[0]), browser(cohort.students[0])
    assert "required" in words(client.post(reverse("review-decline", args=[review.pk]), {"reason": " "}))
    for reason in ("First", "Again"):
        client.post(reverse("review-decline", args=[review.pk]), {"reason": reason})
    page = client.post(reverse("review", args=[review.pk]), {"comment": "From another tab", "grade_1": 5})
    assert "You declined this review" in words(page)
    assert "From another tab</textarea>" in page.text
    assert Review.objects.get().decline_reason == "First"


def test_later_decline_counts_only_if_accepted_or_confirmed(make_cohort):
    cohort = make_cohort(8, reviews_due=4)
    *authors, decliner, second, third = cohort.students
    cohort.start_reviewing(authors)
    _, accepted, confirmed = (cohort.decline(decliner) for _ in range(3))
    assert done(cohort, decliner) == 1
    assert "2 of your declines do not count" in cohort.page(decliner)

    cohort.press("decline-accept", accepted.pk, by=cohort.ta)
    assert done(cohort, decliner) == 2

    author = confirmed.version.sent_by
    for student, expected_count in ((second, 2), (third, 3)):
        assign_review(cohort, student, author)
        cohort.decline(student)
        assert done(cohort, decliner) == expected_count

    for student in [each for each in authors if each != author][:2]:
        cohort.hand_in(assign_review(cohort, student, author), 7)
    assert done(cohort, decliner) == 3

    cohort.press("decline-accept", accepted.pk, undo="")
    assert done(cohort, decliner) == 2


@pytest.mark.slow
@pytest.mark.parametrize("review_grade_method", REVIEW_GRADES)
@pytest.mark.parametrize(("due_count", "decline_count"), [(3, 1), (3, 2), (3, 3), (4, 3)])
def test_declines_and_one_correct_guess_earn_at_most_half(make_cohort, review_grade_method, due_count, decline_count):
    cohort = make_cohort(7, reviews_due=due_count, review_grade_method=review_grade_method).start_reviewing()
    guesser, *honest = cohort.students
    cohort.review_all(lambda reviewer, author: 3 + author, reviewers=honest)
    for _ in range(decline_count):
        cohort.decline(guesser)
    review = cohort.claim(guesser)
    cohort.hand_in(review, 3 + cohort.students.index(review.version.sent_by))
    credit = dict(cohort.close().run().results.values_list("student", "review_part"))
    assert credit[guesser.pk] / credit[honest[0].pk] == pytest.approx(Decimal("1.5") / due_count)

    cohort.publish()
    assert "Your first decline earned half the credit" in cohort.page(guesser)


@pytest.mark.parametrize("decline_count", [1, 2])
def test_student_who_declines_and_completes_the_rest_earns_full_credit(make_cohort, decline_count):
    cohort = make_cohort(6, reviews_due=3).start_reviewing()
    student = cohort.students[0]
    for _ in range(decline_count):
        cohort.decline(student)
    cohort.review_all()
    assert student.reviews.filter(state="submitted").count() == 2
    assert cohort.run().results.get(student=student).review_part == Decimal("2.5")
    assert "not count" not in cohort.page(student)


def test_confirmation_of_a_replaced_version_does_not_apply_to_the_next(make_cohort):
    cohort = make_cohort(7, reviews_due=3).start_reviewing()
    author, *_, student = cohort.students
    add_reviews(cohort, author, [None] * 3)
    submission = cohort.submission_of(author)
    reviews_withdraw(submission.reviews.all())
    version = submission.current
    version.pk, version.number = None, 2
    version.save()
    Submission.objects.filter(pk=submission.pk).update(current=version)

    for each in (cohort.students[1], author):
        assign_review(cohort, student, each)
        cohort.decline(student)

    assert done(cohort, student) == 1


def test_two_unreadable_submissions_cost_nothing_without_a_third_reviewer(make_cohort):
    cohort = make_cohort(4, reviews_due=3).start_reviewing()
    *unreadable_authors, first, second = cohort.students
    for student in (first, second):
        while review := cohort.claim(student):
            if review.version.sent_by in unreadable_authors:
                cohort.decline(student)
            else:
                cohort.hand_in(review, 7)
    early_run = cohort.run()
    assert early_run.results.get(student=first).reviews_done == 2

    cohort.close()

    assert is_out_of_date(early_run)
    assert done(cohort, first) == 3
    assert cohort.run().results.get(student=first).review_part == Decimal("2.5")


@pytest.mark.parametrize("is_accepted", [False, True])
def test_first_decline_and_one_review_earn_at_most_the_mean_unless_confirmed(make_cohort, is_accepted):
    cohort = make_cohort(8, reviews_due=2).start_reviewing()
    student, *others = cohort.students
    cohort.review_all(lambda reviewer, author: 5 + reviewer % 3, reviewers=others)
    declined, review = cohort.decline(student), cohort.claim(student)
    cohort.staff_grade(review.version.sent_by, 6)
    cohort.hand_in(review, 6)
    if is_accepted:
        cohort.press("decline-accept", declined.pk)

    results = cohort.close().run().results
    result = results.get(student=student)

    assert result.reviews_done == 2
    other_grades = [float(each.review_grade) for each in results.exclude(student=student)]
    expected_grade = 10 if is_accepted else fmean([10, *other_grades])
    assert float(result.review_grade) == pytest.approx(expected_grade, abs=1e-3)
    cohort.publish()
    assert ("at most the class's average" in cohort.page(student)) is not is_accepted


def test_migration_keeps_the_credit_of_declines_that_the_release_counted(make_cohort):
    cohort = make_cohort(8, reviews_due=5).start_reviewing()
    student, other = cohort.students[:2]
    for author in cohort.students[2:6]:
        assign_review(cohort, student, author)
        cohort.decline(student)
    assign_review(cohort, other, cohort.students[5])
    cohort.decline(other)
    cohort.review(student)
    migration = import_module("fairmark.reviews.migrations.0003_mark_legacy_declines")
    migration.mark_legacy_declines(apps, SimpleNamespace(connection=connection))

    assert list(student.reviews.filter(is_legacy_decline=True).order_by("number").values_list("number", flat=True)) == [
        1,
        2,
        4,
    ]
    assert done(cohort, student) == 4
    assert cohort.column("review_grade")[0] == "10.00"


@pytest.mark.parametrize(
    ("student_count", "earlier_count", "expected_text"),
    [
        (6, 0, "Your first decline counts as a review done"),
        (6, 1, "You can review other work instead"),
        (3, 1, "There is no other work to review instead"),
        (6, 3, "you get no more work until staff accept"),
    ],
)
def test_decline_page_states_the_outcome(make_cohort, student_count, earlier_count, expected_text):
    cohort = make_cohort(student_count, reviews_due=3).start_reviewing()
    student = cohort.students[0]
    for _ in range(earlier_count):
        cohort.decline(student)
    assert expected_text in words(browser(student).get(reverse("review-decline", args=[cohort.claim(student).pk])))


def test_declining_all_there_is_does_not_earn_full_credit(make_cohort):
    cohort = make_cohort(5).start_reviewing()
    lazy = cohort.students[0]
    while cohort.claim(lazy):
        cohort.decline(lazy)
    cohort.staff_grade(lazy, 0)
    cohort.run()
    assert [cohort.grades()[0][name] for name in ("reviews_done", "reviews_due", "crowd_grade")] == ["1", "4", "0.63"]


def test_two_who_second_each_others_declines_earn_less_than_honest_reviewers(make_cohort):
    cohort = make_cohort(8, reviews_due=4, review_grade_method="fair")
    *honest, one, other = cohort.students
    cohort.start_reviewing(honest[:4]).review_all(lambda reviewer, author: 3 + 2 * author, reviewers=honest)
    for student in [one, other] * 4:
        cohort.decline(student)
    cohort.run()
    assert cohort.column("reviews_done")[-2:] == ["1", "1"]
    assert cohort.column("review_grade") == ["10.00"] * 6 + ["5.00"] * 2


def test_declines_that_do_not_count_can_be_made_up_but_not_used_to_browse(make_cohort):
    cohort = make_cohort(20, reviews_due=3).start_reviewing()
    honest = cohort.students[0]
    for _ in range(3):
        cohort.decline(honest)
    cohort.review(honest)
    cohort.review(honest)
    assert cohort.claim(honest) is None

    cohort = make_cohort(20, reviews_due=3).start_reviewing()
    browser_ = cohort.students[0]
    for _ in range(4):
        cohort.decline(browser_)
    with pytest.raises(Refused, match="Staff need to look"):
        cohort.claim(browser_)
    page = cohort.page(browser_)
    assert "3 of your declines do not count" in page
    assert not any(untrue in page for untrue in ("Start a review", "other reviews instead", "You lose nothing"))


def test_work_that_all_decline_leaves_the_pool_and_waits_for_staff(make_cohort):
    cohort = make_cohort(8, reviews_due=1)
    author, *reviewers = cohort.students
    cohort.start_reviewing([author])
    for student in reviewers[:3]:
        cohort.decline(student)

    assert cohort.claim(reviewers[3]) is None
    assert author.name in words(browser(cohort.ta).get(cohort.url("submissions"), {"show": "queue"}))
    cohort.close().run()
    assert (cohort.grades()[0]["status"], cohort.grades()[0]["consensus"]) == ("pending", "")
    assert cohort.column("review_grade") == [""] + ["10.00"] * 3 + [""] * 4

    cohort.staff_grade(author, 4)
    assert "Nothing is waiting" in words(browser(cohort.ta).get(cohort.url("submissions"), {"show": "queue"}))
    cohort.run()
    assert cohort.grades()[0]["final_grade"] == "4.00"
