from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from fairmark.grading.models import Grade
from fairmark.reviews.models import Review
from fairmark.reviews.withdrawing import reviews_withdraw
from tests.app.cohort import api, browser, words
from tests.app.scoring import LEVELS, answers, fields_of, review_url, save_rubric, score, two_criteria


@pytest.fixture
def cohort(make_cohort):
    cohort = make_cohort(3)
    criteria = {"title": "Logic", "levels": LEVELS, "weight": 2}, {"title": "Clarity", "top": 5, "weight": 1}
    save_rubric(cohort, *criteria)
    return cohort.start_reviewing()


def send(review, **body):
    return api(review.reviewer).post(reverse("api-review-submit", args=[review.pk]), {"comment": "", **body})


def test_scores_give_a_weighted_grade_and_all_comments_are_the_reviews_words(cohort):
    review = cohort.claim(cohort.students[0])
    page = score(cohort, review, [2, "4,5"], ["A gap in step 2", "Tidy"], comment="Tidy\n\nand short")
    assert "You gave 6.33 " in words(page)
    assert (review.grade, review.comment) == (Decimal("6.333333333"), "A gap in step 2\n\nTidy\n\nTidy\n\nand short")
    shown = fields_of(browser(review.reviewer).get(review_url(review)), "comment")
    assert shown.items() >= answers(cohort, [2, 4.5], ["A gap in step 2", "Tidy"]).items()
    assert shown["comment"] == "Tidy\n\nand short"


@pytest.mark.parametrize(
    ("points", "comment", "cause"),
    [
        ([3, 5], "Fine", "valid choice"),
        (["", 5], "Fine", "Choose a level"),
        ([4, 6], "Fine", "from 0 to 5"),
        ([4, 5], "", "Write some feedback"),
    ],
)
def test_a_faulty_review_is_not_taken(cohort, points, comment, cause):
    review = cohort.claim(cohort.students[0])
    assert cause in words(score(cohort, review, points, comment=comment))
    assert review.state == "open"


def test_ranking_follows_the_totals_and_the_student_orders_equals(cohort):
    student = cohort.students[0]
    score(cohort, cohort.claim(student), [2, 5], ["Kept"])
    second = cohort.claim(student)
    for points, places, expected in [([4, 5], ("1", ""), [2, 1]), ([2, 5], (2, 1), [2, 1]), ([2, 5], (1, 1), [1, 1])]:
        score(cohort, second, points, place_1=places[0], place_2=places[1])
        assert list(student.reviews.order_by("number").values_list("rank", flat=True)) == expected
    assert "higher grade (6.6667) than" in words(score(cohort, second, [0, 0], place_1=2, place_2=1))
    assert student.reviews.get(number=1).scores.filter(comment="Kept").exists()


def test_api_gives_the_rubric_and_takes_a_score_for_each_criterion(cohort):
    claimed = api(cohort.students[0]).post(cohort.url("api-next-review")).json()
    logic, clarity = claimed["rubric"]["criteria"]
    assert logic["levels"][0] == {"points": 4, "name": "Excellent", "description": "every step is justified"}
    review = Review.objects.get()
    good = [{"criterion": clarity["id"], "points": 2, "comment": "Dense"}, {"criterion": logic["id"], "points": 4}]
    for scores, cause in [
        (good[:1], "one score for each"),
        ([good[0], good[0]], "one score for each"),
        ([good[0], good[1] | {"points": 3}], "“Logic” takes one of 4, 2, 0"),
        ([good[0] | {"points": "1e999"}, good[1]], "“Clarity” takes points from 0 to 5"),
        ([good[0], good[1] | {"points": "many"}], "Score 2, points"),
        ([good[0], None], "Score 2"),
        ([good[0], 7], "Score 2"),
    ]:
        refusal = send(review, scores=scores)
        assert (refusal.status_code, cause in refusal.json()["detail"]) == (400, True), refusal.json()
    assert send(review, grade=7).status_code == 400

    own = send(review, scores=good, comment="Good").json()
    for shown in (own, api(cohort.ta).get(cohort.url("api-reviews")).json()["results"][0]):
        assert (shown["grade"], shown["comment"]) == (8, "Good")
        assert [(one["points"], one["comment"]) for one in shown["scores"]] == [(4, ""), (2, "Dense")]


def test_minimum_length_holds_on_the_page_and_in_the_api_and_spaces_do_not_pad_it(make_cohort):
    cohort = make_cohort(2)
    save_rubric(cohort, min_feedback=12)
    review = cohort.start_reviewing().claim(cohort.students[0])
    padded = "Good" + " \n" * 20 + "work"
    assert "So far there are 9" in send(review, grade=7, comment=padded).json()["fields"]["comment"][0]
    page = browser(review.reviewer).post(review_url(review), {"grade_1": 7, "comment": padded})
    assert "at least 12 characters of feedback" in words(page)
    assert send(review, grade=7, comment="Good working").status_code == 200


def test_comments_on_criteria_count_toward_the_minimum(make_cohort):
    cohort = two_criteria(make_cohort(2), min_feedback=12).start_reviewing()
    review = cohort.claim(cohort.students[0])
    score(cohort, review, [1, 1], ["Gappy", "Unclear"], comment="")
    assert review.state == "submitted"


def reviews_of_first_student(cohort, *given):
    work = cohort.submission_of(cohort.students[0])
    for student, (points, comments) in zip(cohort.students[1:], given, strict=False):
        while review := cohort.claim(student):
            score(cohort, review, points, comments, comment=f"In sum, {comments[0]}")
    cohort.close().run()
    cohort.publish()
    return work.reviews.all()


def test_results_show_each_criterion_and_hiding_takes_all_of_a_reviews_words(cohort):
    reviews = reviews_of_first_student(cohort, ([4, 5], ["Rude remark"]), ([2, 2], ["A gap"]))
    page = cohort.page(cohort.students[0])
    assert all(part in page for part in ("Logic 66.7% 3 of 4", "3.5 of 5", "Excellent · 4 of 4 Rude remark"))

    rude = reviews.get(grade=10)
    cohort.press("review-hide", rude.pk)
    page = browser(cohort.students[0]).get(cohort.url("assignment"))
    assert "Rude" not in page.text
    assert "Fair · 2 of 4 A gap" in words(page)
    assert "Excellent · 4 of 4 Rude remark" in cohort.page(cohort.ta, "submission", rude.submission_id)


def test_points_do_not_give_away_a_lone_reviewers_grade(cohort):
    reviews_of_first_student(cohort, ([2, 5], ["A gap"]))
    Grade.objects.get(student=cohort.students[0]).result.run.results.update(consensus=5)  # as a method's bias would
    page = cohort.page(cohort.students[0])
    assert "Logic A gap" in page
    assert not any(part in page for part in ("Fair · ", "By criterion", "6.67 on average"))


def test_results_explain_a_late_penalty(make_cohort):
    cohort = make_cohort(2, late_until=timezone.now() + timedelta(days=2))
    on_time, late = cohort.students
    cohort.start_reviewing([on_time]).clock.shift(timedelta(hours=1))
    cohort.submit(late)
    cohort.review_all().close().run()
    cohort.publish()
    assert "late, so 1.00 is taken off it before it is counted. (7.00 − 1.00) × 75% 4.50" in cohort.page(late)
    assert "taken off" not in cohort.page(on_time)


def test_a_withdrawn_review_is_explained_and_its_text_stays(make_cohort):
    cohort = make_cohort(2).start_reviewing()
    review = cohort.claim(cohort.students[0])
    client = browser(review.reviewer)
    typed = fields_of(client.get(review_url(review)), "comment") | {"comment": "An hour of thought", "grade_1": 7}
    reviews_withdraw(Review.objects.all())

    for page in (client.post(review_url(review), typed), client.get(review_url(review))):
        assert "no longer needed" in words(page)
        assert "An hour of thought" in page.text
        assert "Proof number" not in page.text
    assert send(review, grade=7).status_code == 409
    script = api(review.reviewer)
    assert script.post(reverse("api-review-decline", args=[review.pk]), {"reason": "No"}).status_code == 409
    assert script.get(reverse("api-review", args=[review.pk])).json()["submission"] == {"text": "", "files": []}
    assert Review.objects.get().state == "withdrawn"


def test_queries_do_not_grow_with_criteria(make_cohort):
    def counts(criteria):
        cohort = make_cohort(2)
        save_rubric(cohort, *[{"title": "Logic", "levels": LEVELS}] * criteria)
        review = cohort.start_reviewing().claim(cohort.students[0])
        with CaptureQueriesContext(connection) as queries:
            score(cohort, review, [4] * criteria, ["Said"] * criteria)
            browser(review.reviewer).get(review_url(review))
            cohort.page(cohort.ta, "submission", review.submission_id)
            cohort.page(cohort.instructor, "rubric")
            api(cohort.ta).get(cohort.url("api-reviews"))
        assert review.grade == 10
        return len(queries)

    assert counts(2) == counts(20)
