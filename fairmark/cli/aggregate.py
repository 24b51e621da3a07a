"""`fairmark aggregate`: grades from files."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import ROUND_HALF_UP, Context, Decimal
from pathlib import Path

import click
import numpy as np

from fairmark.analysis.review_files import NamedCourse
from fairmark.cli._grading import (
    INPUT_FILE,
    OUTPUT_FILE,
    clear_errors,
    load_course,
    progress_notes,
    scale_option,
    seed_option,
    show,
    text_model_option,
)
from fairmark.common.check_budget import USUAL_CHECK_PERCENT, check_budget, random_checks
from fairmark.grading.consensus.checks import check_order
from fairmark.grading.consensus.methods import DEFAULT_METHOD, METHODS, grade_rounds, with_staff_grades
from fairmark.grading.consensus.review_grades import DEFAULT_REVIEW_GRADE, REVIEW_GRADES, review_grades
from fairmark.grading.consensus.rounds import review_counts
from fairmark.grading.consensus.types import Consensus, Floats, Ints, Options, Round
from fairmark.sheets.writing import Cell, csv_lines

SIX_PLACES = Decimal("0.000001")
HALVES_UP = Context(prec=60, rounding=ROUND_HALF_UP)


@click.command()
@click.argument("reviews", type=INPUT_FILE)
@click.option("--staff", type=INPUT_FILE, help="Staff grades: submission, grade and optionally assignment.")
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    default=DEFAULT_METHOD,
    show_default=True,
    help="How reviews become grades.",
)
@scale_option
@click.option("--reviewers", type=OUTPUT_FILE, help="Write each reviewer's bias, precision and review grade here.")
@click.option(
    "--review-grade",
    type=click.Choice(list(REVIEW_GRADES)),
    default=DEFAULT_REVIEW_GRADE,
    show_default=True,
    help="How reviewers are graded, for --reviewers.",
)
@seed_option
@text_model_option
@click.option(
    "--model-folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep sabtxt-bert's fine-tuned model here, to use again.",
)
def command(
    reviews: Path,
    staff: Path | None,
    method: str,
    scale: tuple[float, float],
    reviewers: Path | None,
    review_grade: str,
    seed: int,
    text_model: str,
    model_folder: Path | None,
) -> None:
    """Grade from a file of peer reviews, and print CSV.

    REVIEWS is CSV or xlsx with the columns submission, reviewer and grade, and optionally assignment, text, rating
    and rank. An empty grade is a declined review. --seed draws the random share of check_rank.
    """
    if reviewers and reviewers.exists() and any(reviewers.samefile(each) for each in (reviews, staff) if each):
        raise click.ClickException(f"--reviewers would overwrite {reviewers}, which is an input. Name a new file.")
    with clear_errors():
        named = load_course(reviews, staff, scale)
        options = Options(progress=progress_notes("Grading"), text_model=text_model, model_folder=model_folder)
        results = grade_rounds(named.course, method, options)
        if reviewers:
            reviewers.write_text(_csv(_reviewer_rows(named, results, review_grade)) + "\n", encoding="utf-8")
    show(_csv(_grade_rows(named, results, seed)))


def _grade_rows(named: NamedCourse, results: Sequence[Consensus], seed: int) -> Iterator[Sequence[Cell]]:
    rng = np.random.default_rng(seed)
    yield "assignment", "submission", "grade", "low", "high", "reviews", "check_rank"
    for assignment, round_, estimate in zip(named.assignments, named.course.rounds, results, strict=True):
        result = with_staff_grades(round_, estimate)
        if assignment.penalties is not None:
            result = with_staff_grades(replace(round_, staff=assignment.penalties), result)
        ranks = _check_ranks(round_, estimate, assignment.penalties, rng).tolist()
        for index, count in enumerate(review_counts(round_).tolist()):
            values = [_cell(column, index) for column in (result.grade, result.low, result.high)]
            name = assignment.submissions[index]
            yield assignment.name, name, *values, assignment.withheld_counts.get(name, count), ranks[index]


def _check_ranks(round_: Round, estimate: Consensus, penalties: Floats | None, rng: np.random.Generator) -> Ints:
    lots, budget = rng.random(len(round_.staff)), check_budget(len(round_.staff), USUAL_CHECK_PERCENT)
    return np.argsort(check_order(round_, estimate, lots, budget, random_checks(budget), penalties)) + 1


def _reviewer_rows(named: NamedCourse, results: Sequence[Consensus], review_grade: str) -> Iterator[Sequence[Cell]]:
    yield "assignment", "reviewer", "reviews", "bias", "precision", "review_grade"
    for assignment, round_, result in zip(named.assignments, named.course.rounds, results, strict=True):
        earned = review_grades(round_, result, named.course.reviewers, review_grade)
        for index, count in zip(*np.unique(round_.reviewer, return_counts=True), strict=True):
            values = [_cell(column, int(index)) for column in (result.bias, result.precision, earned)]
            yield assignment.name, named.reviewers[index], int(count), *values


def _cell(column: Floats | None, index: int) -> Decimal | None:
    if column is None or not math.isfinite(value := column[index]):
        return None
    # Twelve places first, so that a half which binary cannot hold still goes up; `plus` turns -0 into 0.
    return HALVES_UP.plus(HALVES_UP.quantize(Decimal(f"{value:.12f}"), SIX_PLACES))


def _csv(rows: Iterable[Sequence[Cell]]) -> str:
    return "\n".join(line.removesuffix("\r\n") for line in csv_lines(rows))
