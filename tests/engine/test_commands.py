import csv
import io
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from fairmark.cli import _grading, main
from fairmark.grading.consensus.methods import METHODS

REVIEWS = """\
assignment,submission,reviewer,grade
week 2,s10,ann,7
week 2,s10,bo,8
week 2,s2,ann,8
week 2,s2,cy,8.25
week 2,s10,cy,8
week 1,s2,bo,4
week 2,Zoë,bo,
week 1,s3,ann,9
week 1,s3,cy,6
"""
STAFF = "assignment,submission,grade\nweek 2,s2,6\nweek 1,s3,8\nweek 1,s2,\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, reviews=REVIEWS, staff=STAFF, charset="utf-8"):
        Path("reviews.csv").write_text(reviews, encoding="utf-8")
        Path("staff.csv").write_text(staff, encoding="utf-8")
        return CliRunner(charset=charset).invoke(main, line.split(), catch_exceptions=False)

    return run


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_aggregate_prints_a_row_per_submission_and_notes_the_unreviewed(run):
    result = run("aggregate reviews.csv --staff staff.csv --method mean")
    assert result.stdout == (
        "assignment,submission,grade,low,high,reviews,check_rank\n"
        "week 2,Zoë,,,,0,1\n"
        "week 2,s2,6.000000,,,2,3\n"
        "week 2,s10,7.666667,,,3,2\n"
        "week 1,s2,4.000000,,,1,1\n"
        "week 1,s3,8.000000,,,2,2\n"
    )
    assert result.stderr == "No graded review, so only staff can grade: week 2 Zoë.\n"


def test_the_default_gives_intervals_and_describes_reviewers(run):
    rows = records(run("aggregate reviews.csv --staff staff.csv --reviewers out.csv").stdout)
    assert [float(rows[1][column]) for column in ("low", "grade", "high")] == [6, 6, 6]
    assert float(rows[2]["low"]) < float(rows[2]["grade"]) < float(rows[2]["high"])
    reviewers = records(Path("out.csv").read_text())
    assert [(row["reviewer"], row["reviews"]) for row in reviewers[:3]] == [("ann", "2"), ("bo", "1"), ("cy", "2")]
    assert all(row["bias"] and float(row["precision"]) > 0 for row in reviewers)
    assert [row["reviewer"] for row in reviewers if not row["review_grade"]] == ["bo"]


def test_the_seed_draws_the_random_checks_and_moves_no_grade(run):
    reviews = "submission,reviewer,grade\n" + "".join(f"s{n // 3},r{n % 7},{n * n % 11}\n" for n in range(90))
    first, second = (records(run(f"aggregate reviews.csv --seed {seed}", reviews).stdout) for seed in (1, 2))
    ranks = [[int(row.pop("check_rank")) for row in rows] for rows in (first, second)]
    assert sorted(ranks[0]) == list(range(1, 31))
    assert ranks[0] != ranks[1]
    assert first == second


def test_the_review_grade_can_be_chosen(run):
    run("aggregate reviews.csv --method mean --reviewers out.csv --review-grade crowdgrader")
    assert float(records(Path("out.csv").read_text())[3]["review_grade"]) == pytest.approx(1 - 1.5 / 32**0.5, abs=1e-6)


def test_the_order_of_the_rows_does_not_show_in_the_output(run):
    header, first, *rest = REVIEWS.splitlines()
    assert run("aggregate reviews.csv", "\n".join([header, first, *rest[::-1]])).stdout == (
        run("aggregate reviews.csv").stdout
    )


def test_grades_that_look_like_percent_cells_are_pointed_out(run):
    assert "stores 70% as 0.7" in run("aggregate reviews.csv", reviews="submission,reviewer,grade\na,b,0.7\n").stderr


def test_halves_go_up_and_ids_stay_text(run):
    reviews = "submission,reviewer,grade\n07,a,1.0000005\n7,a,-0.0000001\n=7,a,-2\n"
    rows = records(run("aggregate reviews.csv --method mean --scale -5:5", reviews).stdout)
    assert {row["submission"]: row["grade"] for row in rows} == {"07": "1.000001", "7": "0.000000", "'=7": "-2.000000"}


def test_output_is_utf_8_whatever_the_locale(run):
    assert "Zoë".encode() in run("aggregate reviews.csv --method mean", charset="ascii").stdout_bytes


@pytest.mark.parametrize("staff", ["submission,grade\nZoe\u0308,3\n", "assignment,submission,grade\nhw,Zoë,3\n"])
@pytest.mark.parametrize("reviews", [REVIEWS.replace("week 2", "hw"), "submission,reviewer,grade\nZoë,ann,9\n"])
def test_either_file_may_leave_out_the_assignment_where_that_is_clear(run, reviews, staff):
    rows = records(run("aggregate reviews.csv --staff staff.csv --method mean", reviews, staff).stdout)
    assert [row["grade"] for row in rows if "Z" in row["submission"]] == ["3.000000"]


@pytest.mark.parametrize(
    ("options", "files", "message"),
    [
        ("", {"reviews": REVIEWS + "week 1,s4,bo,11"}, "reviews.csv, line 11: the grade '11' is off the scale"),
        ("", {"reviews": REVIEWS + "week 1,s4,bo,good"}, "line 11: the grade 'good' is not a number"),
        ("", {"reviews": REVIEWS + "week 1,s2,bo,4"}, "line 11: the same review appears twice; it is also on line 7"),
        ("", {"reviews": REVIEWS + "week 1,s4,,4"}, "line 11: the reviewer is empty"),
        ("", {"reviews": "submission,reviewer,grade\n"}, "has no reviews"),
        ("", {"reviews": "submission,reviewer,grade,rating\na,b,1,11\n"}, "line 2: the rating '11' is off the scale"),
        ("", {"reviews": REVIEWS.replace("grade", "grade,same_as") + "week 1,s4,bo,4,s10"}, "same_as names 's10'"),
        ("", {"reviews": "submission,reviewer,grade\ns2,b,1\n"}, "the reviews need an assignment column too"),
        ("", {"staff": STAFF + "week 2,s2,7"}, "staff.csv, line 5: a staff grade for the same submission appears"),
        ("", {"staff": "submission,grade\ns2,5\n"}, "line 2: 's2' could belong to several assignments"),
        ("", {"staff": STAFF.replace("week ", "hw")}, "Do the ids match?"),
        ("", {"staff": STAFF + "Week-2,s2,7"}, "line 5: the assignment 'Week-2' is 'week 2' in the reviews"),
        ("--scale 10", {}, "as in 0:10"),
        ("--scale 5:5", {}, "as in 0:10"),
        ("--scale 0:inf", {}, "as in 0:10"),
        ("--method sabtxt-bow", {}, "the course has 0"),
        ("--reviewers staff.csv", {}, "would overwrite staff.csv"),
        ("--reviewers nowhere/out.csv", {}, "No such file or directory"),
    ],
)
def test_a_mistake_gets_one_clear_message_and_no_grades(run, options, files, message):
    result = run(f"aggregate reviews.csv --staff staff.csv {options}", **files)
    assert result.exit_code != 0
    assert result.stdout == ""
    assert message in result.stderr.splitlines()[-1]


def test_a_long_run_shows_progress_apart_from_its_results(run, monkeypatch):
    monkeypatch.setattr(_grading, "PROGRESS_SECONDS", 0)
    result = run("aggregate reviews.csv --method mean")
    assert "Grading: 50%" in result.stderr
    assert "%" not in result.stdout


def table_rows(text):
    return {name: cells for name, *cells in map(str.split, filter(None, text.splitlines()))}


def test_evaluate_compares_every_method_that_can_run_and_says_why_not_the_others(run):
    result = run("evaluate reviews.csv --staff staff.csv")
    rows = table_rows(result.stdout)
    assert set(METHODS) - set(rows) == {"sabtxt-bow", "sabtxt-bert"}
    assert "Left out sabtxt-bow. This method learns from" in result.stderr
    assert float(rows["mean"][0]) == pytest.approx((2.125**2 + 0.5**2) / 2, abs=1e-3)


def test_evaluate_reports_all_the_crowdgrader_metrics_and_plots(run):
    reviews = "submission,reviewer,grade,order,same_as\na,x,2,1,\nb,x,6,2,\nc,x,4,3,b\n"
    result = run(
        "evaluate reviews.csv --staff staff.csv --method median --plot errors.svg",
        reviews,
        "submission,grade\na,1\nb,3\nc,5\n",
    )
    mse, ratio, _, rho, kendall, norm, s_score, d, _ = table_rows(result.stdout)["median"]
    assert [mse, ratio, rho, kendall, norm, s_score, d] == ["3.667", "1.00", "0.50", "0.33", "1.91", "0.29", "4.00"]
    assert "ranks higher in 67% of 3 pairs" in result.stdout
    assert "3 held-out staff grades" in Path("errors.svg").read_text()


@pytest.mark.parametrize(
    ("options", "staff", "message"),
    [
        ("", "submission,grade\ns3,5\n", "at least two submissions"),
        ("--method sabtxt-bow", STAFF, "the course has 0"),
        ("--plot errors.doc", STAFF, "must end in .png"),
        ("--plot errors.png", STAFF, "plot extra"),
    ],
)
def test_evaluate_refuses_what_it_cannot_do(run, monkeypatch, options, staff, message):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = run(f"evaluate reviews.csv --staff staff.csv {options}", staff=staff)
    assert result.exit_code != 0
    assert message in result.stderr


def test_reproduce_prints_fresh_simulated_figures_beside_the_papers(run):
    one, two = (run(f"reproduce crowdgrader --runs 2 --seed {seed}").stdout for seed in (1, 2))
    assert "Simulated; the average of 2 runs" in one
    assert table_rows(one)["vancouver"][1::2] == ["(0.99)", "(0.93)", "(0.15)", "(0.38)"]
    assert table_rows(one)["mean"] != table_rows(two)["mean"]
