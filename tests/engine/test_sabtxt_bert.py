"""The real training loop, on a small model."""

import sys
from dataclasses import replace

import pytest

from fairmark.grading.consensus.types import MethodError
from tests.engine.builders import CURSORY, THOROUGH, last_result, rated_round, round_of

CURRENT = round_of([(0, 0, 10), (0, 1, 0)], text=[THOROUGH, CURSORY])


def grade(model, history, **options):
    return last_result("sabtxt-bert", history, CURRENT, first=1, text_model=model, **options).grade[0]


def test_it_learns_whichever_reviews_staff_rate_well_and_reports_progress(small_bert):
    history, shares = rated_round(400), []  # unlike a real one, this model starts knowing nothing
    assert 5.2 < grade(small_bert, history, progress=shares.append) <= 5.5
    assert 4.5 <= grade(small_bert, replace(history, rating=10 - history.rating)) < 4.8
    assert len(set(shares)) > 20
    assert shares == sorted(shares)


def test_the_encoder_itself_is_tuned(small_bert, tmp_path):
    from transformers import BertModel

    grade(small_bert, rated_round(), model_folder=tmp_path)
    before, after = (BertModel.from_pretrained(folder).encoder.layer[0] for folder in (small_bert, *tmp_path.iterdir()))
    assert not before.attention.self.query.weight.equal(after.attention.self.query.weight)


def test_the_model_is_kept_until_the_ratings_change(small_bert, tmp_path):
    first = grade(small_bert, rated_round(), model_folder=tmp_path)
    (kept,) = tmp_path.iterdir()
    shares = []
    assert grade(small_bert, rated_round(), model_folder=tmp_path, progress=shares.append) == pytest.approx(first)
    assert set(shares) == {1}  # no training steps
    assert grade(small_bert, rated_round()) == pytest.approx(first)

    grade(small_bert, rated_round(25), model_folder=tmp_path)
    (replacement,) = tmp_path.iterdir()
    assert replacement != kept


def test_a_review_longer_than_the_model_reads_is_cut(small_bert):
    endless = replace(CURRENT, text=[THOROUGH * 200, ""])
    assert 4.5 <= last_result("sabtxt-bert", rated_round(), endless, first=1, text_model=small_bert).grade[0] <= 5.5


def test_too_few_ratings_are_refused(small_bert):
    with pytest.raises(MethodError, match="needs 20, and the course has 3"):
        grade(small_bert, rated_round(3))


def test_a_folder_without_a_model_is_named(small_bert, tmp_path):
    with pytest.raises(MethodError, match=f"{tmp_path.name}' cannot be loaded"):
        grade(str(tmp_path), rated_round())


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MethodError, match=r"bert extra"):
        grade("unused", rated_round())
