"""What the commands that grade from files have in common."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from fairmark.analysis.review_files import NamedCourse, read_course
from fairmark.grading.consensus.penalties import find_penalties
from fairmark.grading.consensus.rounds import review_counts
from fairmark.grading.consensus.types import MethodError, Options
from fairmark.sheets.reading import SheetError

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
MAX_SCALE = 10_000
PROGRESS_SECONDS = 2


def _scale(context: click.Context, parameter: click.Parameter, value: str) -> tuple[float, float]:
    try:
        bottom, top = map(float, value.split(":"))
    except ValueError:
        bottom = top = math.nan
    if not -MAX_SCALE <= bottom < top <= MAX_SCALE:
        raise click.BadParameter(f"give the lowest and the highest grade, as in 0:10, both within ±{MAX_SCALE:,}.")
    return bottom, top


scale_option = click.option(
    "--scale", default="0:10", show_default=True, callback=_scale, metavar="LOW:HIGH", help="The ends of the scale."
)
seed_option = click.option(
    "--seed", type=click.IntRange(0), default=1, show_default=True, help="Fixes what is drawn at random."
)
text_model_option = click.option(
    "--text-model",
    default=Options().text_model,
    show_default=True,
    metavar="NAME",
    help="The model that sabtxt-bert fine-tunes: a Hugging Face name or a folder.",
)


@contextmanager
def clear_errors() -> Iterator[None]:
    """Turns a user's mistake into one message, with no traceback."""
    try:
        yield
    except (SheetError, MethodError) as error:
        raise click.ClickException(str(error)) from error
    except OSError as error:
        if error.filename is None:
            raise
        raise click.ClickException(f"{error.filename}: {error.strerror}.") from error


def show(result: str) -> None:
    """Results are UTF-8 whatever the locale, which may have no way to write a name or a Greek letter."""
    click.echo(result.encode())


def note(message: str) -> None:
    click.echo(message, err=True)


def load_course(reviews: Path, staff: Path | None, scale: tuple[float, float]) -> NamedCourse:
    named = read_course(reviews, staff, *scale)
    rounds = named.course.rounds
    is_withheld = [
        np.array([bool(each.withheld_counts.get(name)) for name in each.submissions]) for each in named.assignments
    ]
    is_unreviewed = [(review_counts(round_) == 0) & ~mask for round_, mask in zip(rounds, is_withheld, strict=True)]
    if unreviewed := _format_submission_names(named, is_unreviewed):
        note(f"No graded review, so only staff can grade: {unreviewed}.")
    if declined := _format_submission_names(named, is_withheld):
        note(f"Declined by most reviewers, so only staff can grade: {declined}.")
    if penalised := _format_submission_names(named, map(find_penalties, rounds)):
        note(f"Staff grades treated as penalties, which affect no other grade: {penalised}.")
    highest = max((round_.grade.max() for round_ in named.course.rounds if len(round_.grade)), default=0)
    if 0 < highest <= 1 and scale[1] >= 10:
        note("No grade is above 1. A spreadsheet stores 70% as 0.7: if these are percentages, use --scale 0:1.")
    return named


def _format_submission_names(named: NamedCourse, masks: Iterable[NDArray[np.bool_]]) -> str:
    """List the first five submissions that `masks`, one per round, select and count the rest; empty if none."""
    names = [
        f"{assignment.name} {assignment.submissions[index]}".strip()
        for assignment, mask in zip(named.assignments, masks, strict=True)
        for index in np.flatnonzero(mask)
    ]
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def progress_notes(label: str) -> Callable[[float], None]:
    """Reports the share done every few seconds, so that a quick command says nothing."""
    last_note = time.monotonic()

    def report(share: float) -> None:
        nonlocal last_note
        if time.monotonic() - last_note >= PROGRESS_SECONDS:
            last_note = time.monotonic()
            note(f"{label}: {share:.0%}")

    return report
