import random
from collections import Counter
from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction
from django.urls import reverse
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.courses.models import Extension, TeamMember
from fairmark.reviews.allocation import holds_release, records_update
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import coverage
from tests.app.cohort import api, browser, words


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("is_swept", [True, False], ids=["over days", "within a second"])
@pytest.mark.parametrize("quitters_leave_one_open", [False, True])
def test_counts_differ_by_at_most_one_though_some_never_review_or_stop_early(
    make_cohort, seed, is_swept, quitters_leave_one_open
):
    cohort = make_cohort(40).start_reviewing()
    random.seed(seed)
    precision = {student.pk: random.lognormvariate(0, 1) for student in cohort.students}
    records_update(cohort.course, precision, now=timezone.now())
    students = random.sample(cohort.students, 40)
    steps = {student: ["review"] * 5 for student in students[12:]}
    steps |= {
        student: ["review"] * random.randint(1, 3) + ["open"] * quitters_leave_one_open for student in students[8:12]
    }

    while steps:
        student = random.choice(list(steps))
        review = cohort.claim(student)
        if steps[student].pop(0) == "review":
            cohort.hand_in(review, 7)
        if not steps[student]:
            del steps[student]
        cohort.clock.shift(timedelta(minutes=random.uniform(0, 20)) if is_swept else timedelta(milliseconds=5))
        if is_swept:
            holds_release(now=timezone.now())

    counts = coverage(cohort.seat(cohort.ta))
    assert sum(counts.values()) == 40
    assert max(counts) - min(counts) <= 1
    assert not any(review.version.sent_by == review.reviewer for review in Review.objects.all())


def test_r1_everyone_can_meet_their_quota(make_cohort):
    cohort = make_cohort(4, reviews_due=3).start_reviewing().review_all()
    assert coverage(cohort.seat(cohort.ta)) == {3: 4}


def test_r1_small_pool_is_calm_and_costs_nothing(make_cohort):
    cohort = make_cohort(3, reviews_due=3).start_reviewing().review_all()
    page = words(cohort.press("review-start", by=cohort.students[0]))
    assert "2 of 2" in page
    assert "nothing more to review for now" in page
    assert api(cohort.students[0]).post(cohort.url("api-next-review")).status_code == 204
    cohort.close().run()
    assert cohort.column("crowd_grade") == ["7.75"] * 3


def test_r2_work_that_comes_after_everyone_has_finished_is_flagged_and_pending(make_cohort):
    cohort = make_cohort(10, reviews_due=3)
    *early, late = cohort.students
    end = cohort.assignment.reviews_close_at
    Extension.objects.create(
        assignment=cohort.assignment, student=late, submissions_close_at=end - timedelta(hours=1), reviews_close_at=end
    )
    cohort.start_reviewing(early).review_all(reviewers=early)
    with pytest.raises(Refused, match="Reviewing starts when"):  # not while their own work can still change
        cohort.claim(late)
    with pytest.raises(Refused, match="has passed"):
        cohort.submit(early[0], "Improved after reading others")
    cohort.submit(late)

    assert f"{late.name} 0 of 3" in cohort.page(cohort.instructor, "submissions")
    run = cohort.run()
    assert (cohort.grades()[-1]["status"], cohort.grades()[-1]["final_grade"]) == ("pending", "")
    assert sum(run.histogram) == 9

    cohort.press("extra-reviews")
    assert "Do an extra review" in cohort.page(early[0])
    assert cohort.review(early[0], 9).submission == cohort.submission_of(late)
    cohort.run()
    assert cohort.grades()[-1]["consensus"] == "9.00"


def test_r5_double_clicks_make_one_review(make_cohort):
    cohort = make_cohort(5, reviews_due=3).start_reviewing()
    client = browser(cohort.students[0])
    first, second = (client.post(cohort.url("review-start")).url for _ in range(2))
    assert first == second
    for _ in range(2):
        page = client.post(first, {"comment": "Good", "grade_1": "8"}, follow=True)
    assert "Your reviews 1 of 3" in words(page)
    review = Review.objects.get()
    assert (review.submission.likely_reviews, review.scores.get().points) == (100, 8)

    review.pk, review.number = None, 2
    with pytest.raises(IntegrityError), transaction.atomic():
        review.save(force_insert=True)


def test_r6_going_back_opens_no_review_beyond_the_quota(make_cohort):
    cohort = make_cohort(6, reviews_due=3).start_reviewing()
    student = cohort.students[0]
    cohort.review_all(reviewers=[student])
    first = reverse("review", args=[Review.objects.get(number=1).pk])

    for page in (
        browser(student).get(cohort.url("assignment")),
        browser(student).post(first, {"comment": "Clear enough.", "grade_1": "7"}, follow=True),
        cohort.press("review-start", by=student),
    ):
        assert "3 of 3 You have finished your reviews" in words(page)
    assert Counter(cohort.assignment.submissions.values_list("likely_reviews", flat=True)) == {100: 3, 0: 3}


def test_r11_review_whose_hold_has_lapsed_still_counts_for_its_own_submission(make_cohort):
    cohort = make_cohort(5, reviews_due=1)
    *authors, a, b, c = cohort.students
    cohort.start_reviewing(authors)
    slow = cohort.claim(a)
    cohort.clock.shift(timedelta(minutes=30))
    holds_release(now=timezone.now())
    assert cohort.review(c).submission != slow.submission

    cohort.clock.shift(timedelta(hours=12))
    holds_release(now=timezone.now())
    assert slow.submission.reviews.get().likelihood == 10
    assert cohort.review(b, 6).submission == slow.submission
    assert cohort.claim(a) == slow
    cohort.hand_in(slow, 9)

    cohort.run()
    rows = dict(zip(cohort.students, cohort.grades(), strict=True))
    assert rows[slow.version.sent_by]["consensus"] == "7.50"
    assert rows[a]["reviews_done"] == rows[b]["reviews_done"] == "1"


def test_teammates_share_a_grade_and_never_review_their_own_work(make_cohort):
    cohort = make_cohort(3)
    uploader, teammate, other = cohort.students
    team = cohort.submit(uploader).submission.team
    TeamMember.objects.create(team=team, assignment=cohort.assignment, student=teammate)
    cohort.submit(teammate, "Our final proof")
    cohort.start_reviewing([other]).review_all(lambda reviewer, author: 4 + author).run()
    assert cohort.column("consensus") == ["5.00", "5.00", "6.00"]
    assert cohort.column("reviews_done") == cohort.column("reviews_due") == ["1", "1", "1"]
