import csv
import io

import numpy as np
import pytest
from click.testing import CliRunner

from fairmark.analysis.simulation import whole_mark_class
from fairmark.cli.aggregate import command
from fairmark.grading.consensus.contested import find_round_contradictions

AGREEING = {f"s{index}": [4 + index % 5, 5 + index % 5, 5 + index % 5] for index in range(20)}


def run_aggregate(directory, grades_by_submission, *options):
    lines = [
        f"{name},r{(offset + index) % 21},{grade}"
        for offset, (name, grades) in enumerate(grades_by_submission.items())
        for index, grade in enumerate(grades)
    ]
    path = directory / "reviews.csv"
    path.write_text("\n".join(["submission,reviewer,grade", *lines]))
    return CliRunner().invoke(command, [str(path), *options])


def parse_rows(result):
    return {row["submission"]: row for row in csv.DictReader(io.StringIO(result.stdout))}


@pytest.mark.parametrize("method", ["calibrated", "mean", "vancouver"])
def test_aggregate_ranks_declined_then_contradictory_first(tmp_path, method):
    grades = AGREEING | {"split": [9, 9, 1], "empty": [8, "", "", "", "", ""]}
    result = run_aggregate(tmp_path, grades, "--method", method)
    rows = parse_rows(result)

    assert [rows["empty"][name] for name in ("grade", "low", "reviews", "check_rank")] == ["", "", "1", "1"]
    assert rows["split"]["check_rank"] == "2"
    assert result.stderr == "Declined by most reviewers, so only staff can grade: empty.\n"
    expected = parse_rows(run_aggregate(tmp_path, AGREEING | {"split": [9, 9, 1]}, "--method", method))
    assert all(rows[name]["grade"] == row["grade"] for name, row in expected.items())


def test_aggregate_rejects_a_row_with_both_grade_and_penalty(tmp_path):
    staff_path = tmp_path / "staff.csv"
    staff_path.write_text("submission,grade,penalty\ns1,0,1\n")
    result = run_aggregate(tmp_path, AGREEING, "--staff", str(staff_path))
    assert result.exit_code == 1
    assert "leave grade empty" in result.stderr


def test_honest_classes_rarely_have_contradictions():
    rounds = [whole_mark_class(np.random.default_rng(seed)).course.rounds[0] for seed in range(20)]
    assert np.mean([find_round_contradictions(round_) for round_ in rounds]) < 0.01
