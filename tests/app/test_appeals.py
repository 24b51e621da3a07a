from datetime import timedelta
from decimal import Decimal

import pytest
from django.urls import reverse

from fairmark.appeals.models import Appeal
from fairmark.courses.models import TeamMember
from fairmark.grading.models import Grade
from fairmark.reviews.models import Review
from tests.app.appeal_helpers import answer_appeal
from tests.app.cohort import browser, csv_rows, words


@pytest.fixture
def cohort(make_cohort):
    """Crowd-grades of 60, 70 and 80, published as 70, 80 and 90."""
    cohort = make_cohort(3, top=Decimal(100), review_percent=0).start_reviewing()
    cohort.review_all(lambda reviewer, author: 60 + 10 * author).close().run()
    cohort.press("anchor-add", crowd_grade=60, final_grade=70)
    cohort.press("anchor-add", crowd_grade=80, final_grade=90)
    cohort.press("letters", written="A 85, B 75, C 0")
    cohort.publish()
    return cohort


def appeal(cohort, index=0, reason="They missed my second proof"):
    return cohort.press("appeal", by=cohort.students[index], reason=reason)


def answer(cohort, by=None, **data):
    return answer_appeal(cohort, Appeal.objects.last().pk, by=by or cohort.ta, **{"answer": "You are right"} | data)


def test_r20_a_regrade_moves_that_grade_and_nothing_else(cohort):
    before = cohort.grades("published-csv")
    assert [row["final_grade"] for row in before] == ["70.00", "80.00", "90.00"]
    appeal(cohort)
    cohort.press("anchor-add", crowd_grade=70, final_grade=89)  # not published, so not the curve that counts

    answer(cohort, new_grade=69)

    changed = {"consensus": "69.00", "crowd_grade": "69.00", "final_grade": "79.00", "letter": "B"}
    assert cohort.grades("published-csv") == [before[0] | changed, *before[1:]]
    page = cohort.page(cohort.students[0])
    assert "Your grade B · 79.00" in page
    assert "Your work now has 69. You are right" in page
    assert Grade.objects.get(is_current=False).final_grade == 70
    assert "the work now has 69" in cohort.page(cohort.instructor, "history")


def test_regrade_outlives_later_runs_and_teaches_the_method_nothing(make_cohort):
    cohort = make_cohort(8, method="calibrated", review_grade_method="fair").start_reviewing()
    cohort.review_all(lambda reviewer, author: author + reviewer % 3).staff_grade(
        cohort.students[0], 1, "Proof 2 is missing"
    )
    cohort.close().run()
    cohort.publish()
    before = cohort.grades()
    appeal(cohort)
    assert "gave this work 1" in cohort.page(cohort.ta, "appeal-answer", Appeal.objects.get().pk)
    answer(cohort, new_grade=9)
    assert cohort.grades() == cohort.grades("published-csv")

    cohort.run()
    cohort.publish()

    after = cohort.grades("published-csv")
    assert (after[0]["consensus"], after[0]["review_grade"]) == ("9.00", before[0]["review_grade"])
    assert after[1:] == before[1:]
    assert "Proof 2 is missing" not in cohort.page(cohort.students[0])


def test_regrade_reaches_the_whole_team_by_the_published_weights_but_leaves_an_override(make_cohort):
    cohort = make_cohort(4)
    uploader, *teammates, other = cohort.students
    team = cohort.submit(uploader).submission.team
    for teammate in teammates:
        TeamMember.objects.create(team=team, assignment=cohort.assignment, student=teammate)
    cohort.start_reviewing([other]).review_all(lambda *_: 6).close().run()
    cohort.press("ruling", teammates[1].pk, kind="override", grade=1)
    cohort.publish()
    type(cohort.assignment).objects.update(review_percent=90)
    appeal(cohort)
    answer(cohort, new_grade=2)
    assert cohort.column("final_grade", "published-csv") == ["4.00", "4.00", "1.00", "7.00"]


def test_a_grade_is_appealed_once_and_an_old_tab_does_not_replace_the_answer(cohort):
    for _ in range(2):
        assert "Staff have not answered yet" in words(appeal(cohort))
    assert "from 0 to 100" in words(answer(cohort, new_grade=101))
    token = browser(cohort.ta).get(cohort.url("appeal-answer", Appeal.objects.get().pk)).context["form"].stamp
    for _ in range(2):
        assert "is answered" in words(answer(cohort, answer="It stands", stamp=token))
    assert "Your answer: It stands" in words(answer(cohort, by=cohort.instructor, new_grade=99, stamp=token))
    refused = appeal(cohort, reason="Look once more")
    assert "appealed this grade already" in words(refused)
    assert "Look once more</textarea>" in refused.text
    assert (Appeal.objects.get().answer, cohort.grades("published-csv")[0]["final_grade"]) == ("It stands", "70.00")


def test_window_closes_and_reopens_only_for_a_grade_that_falls(cohort):
    assert "appeal until Thu 11 Mar 2027, 09:00 UTC" in cohort.page(cohort.students[0])
    cohort.clock.shift(timedelta(days=7, minutes=1))
    assert "The time for appeals ended" in words(appeal(cohort))

    cohort.press("ruling", cohort.students[1].pk, kind="override", grade=50)
    cohort.press("ruling", cohort.students[0].pk, kind="override", grade="69.5")
    cohort.press("ruling", cohort.students[2].pk, kind="override", grade=99)
    assert "1 whose grade is new or falls" in cohort.page(cohort.instructor, "publish")
    cohort.publish()

    assert "The time for appeals ended" in words(appeal(cohort))
    assert "The time for appeals ended" in words(appeal(cohort, 2))
    assert "has been sent" in words(appeal(cohort, 1))


def test_author_marks_and_reports_reviews_and_staff_hide_one(cohort):
    author = cohort.students[0]
    liked, rude = cohort.submission_of(author).reviews.order_by("pk")
    Review.objects.filter(pk=rude.pk).update(comment="A rude remark")
    cohort.press("review-helpful", 1, by=author)
    cohort.press("review-report", 2, by=author, reason="It insults me")
    assert cohort.press("review-helpful", 3, by=author).status_code == 404

    assert "found your review helpful" in cohort.page(liked.reviewer)
    assert "insults" not in cohort.page(rude.reviewer) + words(
        browser(rude.reviewer).get(reverse("review", args=[rude.pk]))
    )
    assert f"{rude.reviewer.name} wrote See the work A rude remark" in cohort.page(cohort.ta, "appeals")

    cohort.press("review-hide", rude.pk, by=cohort.ta)

    assert "rude" not in cohort.page(author) + cohort.page(author, "review-report", 2) + cohort.page(
        cohort.ta, "appeals"
    )
    assert "Your grade C · 70.00" in cohort.page(author)


def test_student_sees_how_their_reviews_compared_but_no_exact_grade_of_a_classmate(make_cohort):
    cohort = make_cohort(3).start_reviewing()
    cohort.review_all(
        lambda reviewer, author: [[0, "6.3", 9], [5, 0, 5], [5, "6.1", 0]][reviewer][author]
    ).close().run()
    cohort.publish()
    page = cohort.page(cohort.students[0])
    assert "6.3 6 Close" in page  # gave 6.3; it got about 6
    assert "9 7 Higher" in page
    assert "6.2" not in page.split("How your own reviews compared")[1]


def test_lone_reviewers_bias_cannot_be_read_off_the_page(make_cohort):
    cohort = make_cohort(2, method="sabtxt").start_reviewing().review_all(lambda *_: "8.3").close()
    cohort.staff_grade(cohort.students[0], 7)
    cohort.new_assignment(method="sabtxt")
    cohort.start_reviewing().review_all(lambda reviewer, author: "6.4" if reviewer else 3).close().run()
    cohort.publish()
    page = cohort.page(cohort.students[0])
    assert "Your work: 5.10" in page
    assert "6.4" not in page
    assert "1.3" not in page
    assert "Reviewer 1 3" in cohort.page(cohort.students[1])  # nothing was adjusted, so there is nothing to hide


def test_gradebook_totals_points_and_leaves_out_what_is_excused_or_unpublished(cohort):
    appeal(cohort)
    answer(cohort, new_grade=69)
    for title, is_published in [("Second", True), ("Third", False)]:
        cohort.new_assignment(title=title, top=Decimal(50), review_percent=0)
        cohort.start_reviewing().review_all(lambda *_: 20).close().run()
        cohort.press("ruling", cohort.students[2].pk, kind="excused")
        if is_published:
            cohort.publish()

    client = browser(cohort.ta)
    rows = csv_rows(client.get(reverse("gradebook-csv", args=[cohort.course.pk])))
    assert [row["total_percent"] for row in rows] == ["66.00", "66.67", "90.00"]
    assert [rows[2][name] for name in ("Induction: letter", "Second (out of 50)", "Second: status")] == [
        "A",
        "",
        "excused",
    ]
    page = words(client.get(reverse("gradebook", args=[cohort.course.pk])))
    assert "66.67%" in page
    assert "Third" not in page
