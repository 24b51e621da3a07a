from dataclasses import replace

import pytest

from fairmark.grading.consensus.methods import grade_rounds
from fairmark.grading.consensus.types import MethodError
from tests.engine.builders import CURSORY, THOROUGH, course_of, last_result, rated_round, round_of

SPLIT = [(0, 0, 10), (0, 1, 0)]


def test_bias_is_the_mean_gap_to_staff_on_earlier_assignments_only():
    first = round_of([(0, 0, 9), (1, 0, 7), (2, 0, 1), (2, 1, 5)], {0: 6, 1: 6})
    second = round_of([(0, 0, 8), (1, 1, 8)], {0: 1})
    one, two = grade_rounds(course_of(first, second), "sabtxt")
    assert list(one.grade) == [9, 7, 3]
    assert two.bias == pytest.approx([2, 0])
    assert two.grade == pytest.approx([6, 8])


def test_bias_carries_over_to_another_scale_as_a_fraction():
    result = last_result("sabtxt", round_of([(0, 0, 5)], {0: 4}, bottom=1, top=5), round_of([(0, 0, 80)], top=100))
    assert result.grade == pytest.approx([55])


def test_at_first_the_longest_review_weighs_a_tenth_more_and_the_shortest_a_tenth_less():
    round_ = round_of([*SPLIT, (1, 0, 10), (1, 1, 0)], text=["x" * 300, "x" * 100, "x" * 200, "x" * 100])
    assert last_result("sabtxt", round_).grade == pytest.approx([11 / 2, 10 / 1.9])


def test_length_alone_never_moves_a_grade():
    round_ = round_of([(0, 0, 8), (0, 1, 8), (1, 0, 8)], text=[THOROUGH, THOROUGH, ""])
    assert last_result("sabtxt", round_).grade == pytest.approx([8, 8])


@pytest.mark.parametrize(("gaps", "expected"), [([0, 1, 2, 3, 4, 5], 4.5), ([5, 4, 3, 2, 1, 0], 5.5), ([1] * 6, 5)])
def test_later_the_lengths_that_were_accurate_weigh_more(gaps, expected):
    history = round_of(
        [(index, 2, 5 + gap) for index, gap in enumerate(gaps)],
        dict.fromkeys(range(6), 5),
        text=["x" * 10 * size for size in range(1, 7)],
    )
    far_longer_than_any_before = round_of(SPLIT, text=["x" * 9_000, "x" * 10])
    assert last_result("sabtxt", history, far_longer_than_any_before).grade == pytest.approx([expected])


def test_words_that_staff_rated_well_weigh_more_whatever_the_length():
    current = round_of(SPLIT, text=[THOROUGH, f"{CURSORY} " * 20])
    history = rated_round()
    assert 5.25 < last_result("sabtxt-bow", history, current).grade[0] <= 5.5
    assert 4.5 <= last_result("sabtxt-bow", replace(history, rating=10 - history.rating), current).grade[0] < 4.75


def test_too_few_ratings_are_refused_with_their_count():
    history = rated_round(20)
    one_without_text = replace(history, text=[" ", *history.text[1:]])
    with pytest.raises(MethodError, match="needs 20, and the course has 19"):
        last_result("sabtxt-bow", one_without_text)


def test_a_round_from_before_the_ratings_is_weighted_by_length():
    early = round_of(SPLIT, text=[CURSORY * 20, THOROUGH])
    assert grade_rounds(course_of(early, rated_round()), "sabtxt-bow")[0].grade == pytest.approx([5.5])


def test_remembered_predictions_are_not_used_for_other_ratings():
    current, history, remembered = round_of(SPLIT, text=[THOROUGH, CURSORY]), rated_round(), {}
    assert last_result("sabtxt-bow", history, current, remembered=remembered).grade[0] > 5
    opposite = replace(history, rating=10 - history.rating)
    assert last_result("sabtxt-bow", opposite, current, remembered=remembered).grade[0] < 5
