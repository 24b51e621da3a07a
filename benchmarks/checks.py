"""The error that is left when staff grade 15% in the check order, over that left by a random 15%.

    .venv/bin/python -m benchmarks.checks [FOLDER] [--seeds 40]

FOLDER holds real classes, as for accuracy.py. A cell is a ratio of mean squared errors, ± its standard error.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.accuracy import HABITS, Draw, class_with, real_class
from benchmarks.spot_checks import checked_at_random, checked_in_order, unchecked_errors
from fairmark.analysis import simulation
from fairmark.analysis.simulation import SimulatedClass
from fairmark.analysis.tables import aligned
from fairmark.grading.consensus.contested import find_round_contradictions
from fairmark.grading.consensus.methods import grade_rounds
from fairmark.grading.consensus.types import Floats

Checking = Callable[[SimulatedClass, Sequence[Floats]], SimulatedClass]

WAYS: dict[str, Checking] = {
    "at once": checked_in_order,
    "in 3 batches": partial(checked_in_order, batches=3),
    "none random": partial(checked_in_order, random_share=0),
    "two thirds random": partial(checked_in_order, random_share=2 / 3),
}
RANDOM_DRAWS = 3  # for each class, since the baseline is the noisier side


def ratio_cell(errors: Floats, baseline: Floats) -> str:
    """Both have a value per seed."""
    ratio = errors.sum() / baseline.sum()
    return f"{ratio:.2f} ± {np.std(errors - ratio * baseline, ddof=1) / len(errors) ** 0.5 / baseline.mean():.2f}"


def errors_of(draw: Draw, seed: int) -> Iterator[float]:
    """With random checks, then in each of the ways."""
    rng = np.random.default_rng(seed)
    known = draw(rng)
    draws = [[rng.random(len(truth)) for truth in known.truth] for _ in range(RANDOM_DRAWS)]
    yield float(np.mean([unchecked_errors(checked_at_random(known, lots)) for lots in draws]))
    for way in WAYS.values():
        yield float(unchecked_errors(way(known, draws[0])).mean())


def measure_targeting(draw: Draw, seed: int) -> list[float]:
    """The share of contradictory submissions, then the mean signed error with random checks and with the order.

    The errors are of the unchecked grades, as fractions of the scale.
    """
    rng = np.random.default_rng(seed)
    known = draw(rng)
    lots = [rng.random(len(truth)) for truth in known.truth]
    figures = [np.concatenate([find_round_contradictions(round_) for round_ in known.course.rounds]).mean()]
    for checked in (checked_at_random(known, lots), checked_in_order(known, lots)):
        results = zip(checked.course.rounds, grade_rounds(checked.course, "calibrated"), known.truth, strict=True)
        errors = [
            (result.grade - truth)[np.isnan(round_.staff)] / (round_.top - round_.bottom)
            for round_, result, truth in results
        ]
        figures.append(np.nanmean(np.concatenate(errors)))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, default=40)
    args = parser.parse_args()

    classes: dict[str, Draw] = {
        name: partial(simulation.sabtxt_class, biases, assignments=4)
        for name, biases in simulation.SABTXT_BIASES.items()
    }
    classes["CrowdGrader, k = 2"] = partial(simulation.crowdgrader_class, 2)
    classes |= {name: partial(class_with, habit) for name, habit in HABITS.items()}
    classes["half of the work flawless"] = partial(simulation.whole_mark_class, reviews=3, full_marks=0.5)
    for path in sorted(args.folder.glob("*/reviews.csv")) if args.folder else []:
        classes[f"real: {path.parent.name}"] = partial(lambda known, rng: known, real_class(path.parent))

    rows = [["MSE / random checks'", *WAYS, "contradictory", "shift, random", "shift, in order"]]
    for name, draw in classes.items():
        baseline, *errors = np.array([list(errors_of(draw, seed)) for seed in range(args.seeds)]).T
        share, *shifts = np.mean([measure_targeting(draw, seed) for seed in range(args.seeds)], axis=0)
        ratios = [ratio_cell(each, baseline) for each in errors]
        rows.append([name, *ratios, f"{share:.1%}", *(f"{shift:+.1%}" for shift in shifts)])
    print(aligned(rows))


if __name__ == "__main__":
    main()
