import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal
from random import Random

import pytest
from django.db import connection
from django.db.models import Avg
from django.utils import timezone

from fairmark.common.errors import Invalid
from fairmark.courses.models import AuditEntry, Enrolment, Role
from fairmark.courses.rubrics import rubric_copy
from fairmark.practice.models import Attempt, Sample
from fairmark.reviews.models import Review
from fairmark.reviews.withdrawing import reviews_withdraw
from fairmark.rubrics.design import design_of
from fairmark.rubrics.levels import level_rows_from
from fairmark.workflows.assignments import assignment_update
from tests.app.cohort import browser, words
from tests.app.scoring import LEVELS, answers, editor, fields_of, review_url, rows, save_rubric, score, two_criteria
from tests.app.statements import statements_sent

WEIGHTS = {"weight": 3}, {"weight": 1}


def stored(cohort):
    cohort.assignment.refresh_from_db()
    return list(cohort.assignment.rubric.criteria.values_list("title", "top", "weight"))


def confirm(cohort, preview, **changes):
    previewed = preview.context["previewed"]
    return cohort.press("rubric", **fields_of(preview, "stamp") | changes, previewed=previewed)


@pytest.fixture
def reviewed(make_cohort):
    """Two criteria of 5 points, and one review that scores 4 and 3."""
    cohort = two_criteria(make_cohort(4)).start_reviewing()
    review = cohort.claim(cohort.students[0])
    score(cohort, review, [4, 3])
    return cohort, review


def test_r16_fixing_a_typo_is_allowed_and_the_review_stays(reviewed):
    cohort, review = reviewed
    assert "has been saved" in words(save_rubric(cohort, {"title": "Logical steps"}))
    assert stored(cohort) == [("Logical steps", 5, 5), ("Clarity", 5, 5)]
    assert Review.objects.values_list("grade", "revision").get() == (7, review.revision)
    shown = fields_of(browser(review.reviewer).get(review_url(review)), "comment")
    assert shown.items() >= answers(cohort, [4, 3]).items()


def test_r16_reweighting_shows_who_would_change_before_it_is_saved(reviewed):
    cohort, review = reviewed
    preview = save_rubric(cohort, *WEIGHTS)
    assert f"{review.version.sent_by.name} 7.007.50+0.50" in words(preview)
    assert (Review.objects.get().grade, stored(cohort)[0][2]) == (7, 5)

    assert "Not saved yet" in words(confirm(cohort, preview, **{"c0-weight": 9}))  # not what was previewed
    for _ in range(2):  # a double click
        assert "has been saved" in words(confirm(cohort, preview))
    assert Review.objects.values_list("grade", "revision").get() == (Decimal("7.5"), review.revision + 1)
    assert AuditEntry.objects.filter(action__contains="weights from 5:5 to 3:1 (reviews regraded: 1)").count() == 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_preview_says_what_saving_does(make_cohort, seed):
    cohort, rng = two_criteria(make_cohort(5, reviews_due=3)).start_reviewing(), Random(seed)
    for student in cohort.students * 3:
        score(cohort, cohort.claim(student), [rng.randint(2, 4), rng.randint(2, 4)])
    reviews = Review.objects.order_by("pk")
    averages = Review.objects.values_list("version__sent_by__name").annotate(Avg("grade"))
    before, average_before = list(reviews.all()), dict(averages.all())

    page = save_rubric(cohort, {"weight": 5}, {"weight": 2})
    confirm(cohort, page)

    preview, pairs = page.context["preview"], list(zip(before, reviews, strict=True))
    assert preview.changed_reviews == sum(old.grade != new.grade for old, new in pairs) > 0
    assert preview.changed_rankings == len({old.reviewer_id for old, new in pairs if old.rank != new.rank})
    for one in preview.moved:
        saved = average_before[one.authors], dict(averages)[one.authors]
        assert (one.before, one.after) == pytest.approx(saved)


def test_preview_lists_those_who_move_furthest(reviewed, monkeypatch):
    cohort, _ = reviewed
    furthest = cohort.claim(cohort.students[0])
    score(cohort, furthest, [0, 5])
    monkeypatch.setattr("fairmark.rubrics.views.PAGE_SIZE", 1)
    page = save_rubric(cohort, *WEIGHTS)
    assert [(one.authors, one.by) for one in page.context["preview"].moved] == [(furthest.version.sent_by.name, -2.5)]
    assert "1 more submission moves less" in words(page)


def test_a_preview_opens_no_transaction_that_hand_ins_would_wait_for(reviewed):
    cohort, _ = reviewed
    client, sent = browser(cohort.instructor), editor(cohort) | rows(*WEIGHTS)
    with statements_sent() as queries:
        assert "Not saved yet" in words(client.post(cohort.url("rubric"), sent))
    assert all(query.startswith("SELECT") and " FOR " not in query for query in queries)


def test_reweighting_reranks_and_takes_in_reviews_that_came_after_the_preview(reviewed):
    cohort, first = reviewed
    preview = save_rubric(cohort, *WEIGHTS)
    second = cohort.claim(first.reviewer)
    score(cohort, second, [3, 5])
    withdrawn = cohort.claim(cohort.students[1])
    score(cohort, withdrawn, [5, 0])
    reviews_withdraw(Review.objects.filter(pk=withdrawn.pk))
    assert (second.grade, second.rank) == (8, 1)

    confirm(cohort, preview)

    assert list(first.reviewer.reviews.order_by("number").values_list("grade", "rank")) == [(7.5, 1), (7, 2)]
    assert Review.objects.get(pk=withdrawn.pk).grade is None


def test_a_page_drawn_before_reweighting_is_graded_by_the_new_weights(reviewed):
    cohort, _ = reviewed
    review = cohort.claim(cohort.students[1])
    confirm(cohort, save_rubric(cohort, *WEIGHTS))
    score(cohort, review, [5, 1])
    assert review.grade == 8


@pytest.mark.django_db(transaction=True)
def test_reviews_handed_in_while_the_weights_change_all_get_the_new_ones(make_cohort):
    cohort = two_criteria(make_cohort(7)).start_reviewing()
    first, *reviews = map(cohort.claim, cohort.students)
    score(cohort, first, [5, 1])
    preview = save_rubric(cohort, *WEIGHTS)
    sent = {"comment": "Fine", **answers(cohort, [5, 1])}
    posts = [(browser(review.reviewer), review_url(review), sent) for review in reviews]
    confirmed = fields_of(preview, "stamp") | {"previewed": preview.context["previewed"]}
    posts.append((browser(cohort.instructor), cohort.url("rubric"), confirmed))
    start = threading.Barrier(len(posts))

    def send(client, url, data):
        start.wait()
        try:
            return client.post(url, data).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(len(posts)) as pool:
        assert set(pool.map(send, *zip(*posts, strict=True))) == {302}
    assert list(Review.objects.values_list("grade", flat=True)) == [8] * 7


def test_published_weights_are_fixed_but_wording_is_not(reviewed):
    cohort, _ = reviewed
    cohort.close().run()
    cohort.publish()
    assert "students have seen grades" in words(save_rubric(cohort, *WEIGHTS))
    save_rubric(cohort, {"title": "Rigour"})
    assert stored(cohort) == [("Rigour", 5, 5), ("Clarity", 5, 5)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        lambda _: {"c2-title": "Style", "c2-top": 5},
        lambda _: {"c1-title": "", "c1-top": ""},
        lambda _: {"c0-title": "", "c0-top": "", "c1-title": "", "c1-top": ""},
        lambda _: {"c1-id": "", "c1-title": "Style"},
        lambda _: {"c1-top": 10},
        lambda _: {"c1-levels": "5 Good\n0 Bad"},
        lambda shown: {"c0-id": shown["c1-id"], "c0-title": "Clarity", "c1-id": shown["c0-id"], "c1-title": "Logic"},
    ],
    ids=["add", "remove", "remove all", "swap", "points", "levels", "reorder"],
)
def test_r16_a_change_of_structure_is_refused_with_a_reason(reviewed, change):
    cohort, _ = reviewed
    assert "cannot be added, removed or reordered" in words(save_rubric(cohort, **change(editor(cohort))))
    assert stored(cohort) == [("Logic", 5, 5), ("Clarity", 5, 5)]


def test_r16_neither_reuse_nor_editing_the_other_assignment_gets_round_the_refusal(reviewed):
    cohort, _ = reviewed
    locked, client = cohort.assignment, browser(cohort.instructor)

    def reuse(source):
        return cohort.press("rubric", **fields_of(client.get(cohort.url("rubric"), {"reuse": source.pk}), "stamp"))

    cohort.new_assignment()
    other = cohort.assignment
    reuse(locked)
    save_rubric(cohort, {"title": "Rigour"}, {}, {"title": "Style", "top": 2})
    assert [title for title, *_ in stored(cohort)] == ["Rigour", "Clarity", "Style"]

    cohort.assignment = locked
    assert "cannot be added, removed or reordered" in words(reuse(other))
    assert stored(cohort) == [("Logic", 5, 5), ("Clarity", 5, 5)]
    assert Review.objects.get().grade == 7


def test_reuse_is_from_courses_that_one_teaches_and_brings_no_secrets(make_cohort):
    theirs = two_criteria(make_cohort(0), model_answer="By induction", staff_notes="Be kind", min_feedback=40)
    cohort = make_cohort(0)
    client, asked = browser(cohort.instructor), {"reuse": theirs.assignment.pk}
    place = Enrolment.objects.create(course=theirs.course, user=cohort.instructor.user, role=Role.TA, name="I")
    assert client.get(cohort.url("rubric"), asked).status_code == 404
    assert client.get(cohort.url("rubric"), {"reuse": "nonsense"}).status_code == 404

    Enrolment.objects.filter(pk=place.pk).update(role=Role.INSTRUCTOR)
    cohort.press("rubric", **fields_of(client.get(cohort.url("rubric"), asked), "stamp"))

    assert stored(cohort) == stored(theirs)
    rubric = cohort.assignment.rubric
    assert (rubric.min_feedback, rubric.model_answer, rubric.staff_notes) == (40, "", "")
    whole = rubric_copy(theirs.assignment.rubric, course=cohort.course)
    assert (whole.course, design_of(whole).stamp) == (cohort.course, design_of(theirs.assignment.rubric).stamp)


def test_buttons_rearrange_what_was_typed_and_save_nothing(make_cohort):
    cohort = make_cohort(0)
    typed = editor(cohort) | rows({"title": "A", "top": "x"}, {"title": "B"}) | {"model_answer": "Half written"}
    for button, titles in [("add", ["A", "B", ""]), ("up 1", ["B", "A", ""]), ("remove 0", ["A", ""])]:
        typed = fields_of(cohort.press("rubric", **typed, rearrange=button), "stamp")
        assert [value for name, value in typed.items() if name.endswith("title")] == titles
    assert (typed["c0-top"], typed["model_answer"]) == ("x", "Half written")
    assert stored(cohort) == [("Overall", 10, 1)]


@pytest.mark.parametrize(
    ("criteria", "cause"),
    [
        ([{"title": "A"}], "Give points, or describe levels"),
        ([{"title": "", "top": 3}], "Give the criterion a title"),
        ([{"title": "A", "top": 0}], "greater than or equal to 0.01"),
        ([{"title": "A", "top": 5, "levels": LEVELS}], "The best level has 4"),
        ([{"title": "A", "top": 5, "weight": 2}, {"title": "B", "top": 5}], "Give every criterion a weight"),
        ([{"title": "A", "top": 1}] * 25, "20 criteria at most"),
    ],
)
def test_a_faulty_rubric_is_explained_and_nothing_typed_is_lost(make_cohort, criteria, cause):
    cohort = make_cohort(0)
    page = save_rubric(cohort, *criteria, model_answer="Long answer")
    assert cause in words(page)
    assert fields_of(page, "stamp")["model_answer"] == "Long answer"
    assert cohort.assignment.rubric.is_one_grade


@pytest.mark.parametrize(
    "line", ["2.5 Good: no gaps", "2,5\tGood\tno gaps", " 2.50 pts – Good – no gaps ", "2.5 = Good | no gaps"]
)
def test_levels_are_read_as_people_type_and_paste_them(line):
    assert level_rows_from(f"0 points missed\r\n\r\n{line}") == [["2.5", "Good", "no gaps"], ["0", "points missed", ""]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "from 2 to 10"),
        ("Good", "needs points"),
        ("3", "needs points"),
        ("-1 Bad", "needs points"),
        ("1,000 Good", "needs points"),
        ("3-4 Good", "range"),
        ("0.0 Also none", "same points"),
    ],
)
def test_unclear_levels_are_refused(line, cause):
    with pytest.raises(Invalid, match=cause):
        level_rows_from(f"0 None\n{line}")


def test_an_older_tab_or_an_empty_form_asks_before_it_replaces_the_rubric(make_cohort):
    cohort = make_cohort(0)
    older = editor(cohort) | {"staff_notes": "Mine"}
    two_criteria(cohort)
    for sent in ({}, older):
        asked = cohort.press("rubric", **sent)
        assert "changed after you opened" in words(asked)
        assert len(stored(cohort)) == 2
    cohort.press("rubric", **fields_of(asked, "stamp"))
    assert stored(cohort) == [("Overall", 10, 1)]


def test_a_new_scale_keeps_criteria_and_notes(make_cohort):
    for cohort, expected in [(make_cohort(0), [20]), (two_criteria(make_cohort(0)), [5, 5])]:
        save_rubric(cohort, staff_notes="Be kind")
        assignment_update(cohort.seat(cohort.instructor), {"top": Decimal(20)}, now=timezone.now())
        assert [top for _, top, _ in stored(cohort)] == expected
        assert cohort.assignment.rubric.staff_notes == "Be kind"


def test_students_see_criteria_at_once_the_model_answer_when_their_work_is_final_and_notes_never(make_cohort):
    cohort = make_cohort(3, late_until=timezone.now() + timedelta(days=2))
    save_rubric(cohort, {"title": "Logic", "levels": LEVELS}, model_answer="Assume n", staff_notes="Be kind")
    on_time, other, late = cohort.students
    before = cohort.page(on_time)
    assert "every step is justified" in before
    assert "Assume n" not in before

    cohort.start_reviewing([on_time, other])
    for page in (cohort.page(on_time), words(browser(on_time).get(review_url(cohort.claim(on_time))))):
        assert "Assume n" in page
        assert "Be kind" not in page
    assert "Assume n" not in cohort.page(late)
    assert "Be kind" in cohort.page(cohort.ta, "submission", cohort.submission_of(other).pk)


def test_practice_is_scored_by_the_rubric_and_follows_its_weights(make_cohort):
    cohort = two_criteria(make_cohort(2))
    cohort.press("samples", text="A sample", reasons="Why", **answers(cohort, [5, 1], ["Airtight"]))
    sample, student = Sample.objects.get(), cohort.start_reviewing().students[0]
    assert "Airtight" not in cohort.page(student, "practise", sample.pk)
    page = cohort.press("practise", sample.pk, by=student, **answers(cohort, [1, 3], ["", "Neat"]))
    assert "Staff6 Logic 5 of 5 Airtight Clarity 1 of 5 Why You4 Logic 1 of 5 Clarity 3 of 5 Neat" in words(page)

    assert "Reviewing has begun" in words(save_rubric(cohort, {"top": 6}))
    save_rubric(cohort, *WEIGHTS)
    assert (Sample.objects.get().grade, Attempt.objects.get().grade) == (8, 3)
