"""`fairmark evaluate`: which method suits a class of your own."""

import math
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

import click

from fairmark.analysis.tables import aligned, figure
from fairmark.cli._grading import (
    INPUT_FILE,
    OUTPUT_FILE,
    clear_errors,
    load_course,
    note,
    progress_notes,
    scale_option,
    seed_option,
    show,
    text_model_option,
)
from fairmark.grading.consensus.methods import METHODS
from fairmark.grading.consensus.types import MethodError, Options
lazy from fairmark.analysis.evaluation import Evaluation, evaluate, make_folds
lazy from fairmark.analysis.metrics import newer_ranked_higher
lazy from fairmark.analysis.plot import save_error_plot

BASELINE = "mean"
PLOT_FORMATS = (".png", ".svg", ".pdf")


def _plot_file(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in PLOT_FORMATS:
        raise click.BadParameter(f"the name must end in {', '.join(PLOT_FORMATS)}.")
    if path and not find_spec("matplotlib"):
        raise click.ClickException(
            '--plot needs Matplotlib. Install Fairmark with its plot extra (pip install ".[plot]" in its folder).'
        )
    return path


@click.command()
@click.argument("reviews", type=INPUT_FILE)
@click.option("--staff", type=INPUT_FILE, required=True, help="The staff grades to measure against.")
@scale_option
@click.option("--method", "methods", type=click.Choice(list(METHODS)), multiple=True, help="Only these; repeatable.")
@click.option(
    "--folds", type=click.IntRange(2), default=5, show_default=True, help="Hide the staff grades in this many parts."
)
@click.option(
    "--staff-share",
    type=click.IntRange(0, 100),
    default=100,
    metavar="PERCENT",
    help="Show the methods staff grades for at most this share of the submissions.",
)
@seed_option
@click.option("--plot", type=OUTPUT_FILE, callback=_plot_file, help="Also draw the errors, as PNG, SVG or PDF.")
@text_model_option
def command(
    reviews: Path,
    staff: Path,
    scale: tuple[float, float],
    methods: tuple[str, ...],
    folds: int,
    staff_share: int,
    seed: int,
    plot: Path | None,
    text_model: str,
) -> None:
    """Compare the methods on your own class, by cross-validation.

    Each staff grade is hidden in turn, and compared with what each method makes of that submission.
    The files are those of `fairmark aggregate`.
    """
    with clear_errors():
        named = load_course(reviews, staff, scale)
        split = make_folds(named.course, folds, seed, staff_share / 100)
        found = {}
        for method in dict.fromkeys([BASELINE, *(methods or METHODS)]):
            options = Options(progress=progress_notes(method), text_model=text_model, remembered={})
            try:
                found[method] = evaluate(named, split, method, options)
            except MethodError as reason:
                if methods:
                    raise
                note(f"Left out {method}. {reason}")
        found = dict(sorted(found.items(), key=lambda item: item[1].mse))

        show(f"{len(found[BASELINE].squared_errors):,} staff grades, held out in {len(split)} folds; best first.")
        show(f"\n{_table(found)}")
        counts = [newer_ranked_higher(r, a.order) for r, a in zip(named.course.rounds, named.assignments, strict=True)]
        higher, pairs = map(sum, zip(*counts, strict=True))
        if pairs:
            show(f"\nf_h: the newer submission ranks higher in {higher / pairs:.0%} of {pairs:,} pairs.")
        else:
            show("\nf_h: not measured; it needs an order column, and reviewers whose grades differ.")
        if plot:
            save_error_plot(found, found[BASELINE], plot)


def _table(found: Mapping[str, Evaluation]) -> str:
    rows = [["method", "MSE", "/ mean's", "±", "ρ", "KT", "norm-2", "s-score", "D", "in 90%"]]
    for method, each in found.items():
        metrics = each.pearson, each.kendall_distance, math.sqrt(each.mse), each.s_score, each.twin_gap
        figures = map(figure, (*each.relative_to(found[BASELINE]), *metrics))
        rows.append([method, figure(each.mse, ".3f"), *figures, figure(each.coverage, ".0%")])
    return aligned(rows)
