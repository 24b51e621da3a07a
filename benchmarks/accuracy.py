"""The error of `calibrated` against the methods that it has to beat, and how often its 90% intervals hold.

    .venv/bin/python -m benchmarks.accuracy [FOLDER] [--seeds 10] [--penalties]

FOLDER holds real classes, each a folder with the reviews.csv and staff.csv that `fairmark aggregate` reads. Every
submission needs a staff grade; 15% of them are shown at a time. The scale runs from 0 to the highest peer grade.
Errors are measured where the staff grade was withheld. A cell is the mean over the seeds, then the lowest and highest.
The two tables on penalties give totals over all seeds; --penalties prints only those.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fairmark.analysis import simulation
from fairmark.analysis.review_files import read_course
from fairmark.analysis.simulation import SimulatedClass
from fairmark.analysis.tables import aligned
from fairmark.grading.consensus.groups import group_mean
from fairmark.grading.consensus.methods import grade_rounds
from fairmark.grading.consensus.penalties import find_penalties
from fairmark.grading.consensus.types import Course, Floats, Round

Draw = Callable[[Generator], SimulatedClass]
Regrade = Callable[[Round, Generator], Floats]

RING = 5  # submissions that friends lift

# What each review's grade becomes in a class that was honest.
HABITS: dict[str, Regrade] = {
    "honest": lambda round_, rng: round_.grade,
    "everyone 2 points generous": lambda round_, rng: round_.grade + 2,
    "a tenth of reviews random": lambda round_, rng: _at_random(round_, rng.random(len(round_.grade)) < 0.1, rng),
    "a tenth of reviewers random": lambda round_, rng: _at_random(round_, round_.reviewer % 10 == 0, rng),
    "a third always give full marks": lambda round_, rng: np.where(round_.reviewer % 3 == 0, 10, round_.grade),
    "one always gives zero": lambda round_, rng: np.where(round_.reviewer == 0, 0, round_.grade),
    "friends write 2 of 5 reviews": lambda round_, rng: _lifted_by_friends(round_, 2),
    "friends write 4 of 5 reviews": lambda round_, rng: _lifted_by_friends(round_, 4),
}


def _at_random(round_: Round, chosen: NDArray[np.bool_], rng: Generator) -> Floats:
    return np.where(chosen, rng.integers(0, 11, len(chosen)), round_.grade)


def _lifted_by_friends(round_: Round, friends: int) -> Floats:
    place = np.arange(len(round_.grade)) - np.searchsorted(round_.submission, round_.submission)
    return np.where((round_.submission < RING) & (place < friends), 10, round_.grade)


def class_with(habit: Regrade, rng: Generator) -> SimulatedClass:
    honest = simulation.whole_mark_class(rng)
    return honest.with_rounds(replace(each, grade=habit(each, rng).clip(0, 10)) for each in honest.course.rounds)


def staff_graded(share: float, known: SimulatedClass, rng: Generator) -> SimulatedClass:
    rounds = zip(known.course.rounds, known.truth, strict=True)
    return known.with_rounds(replace(each, staff=simulation.spot_checked(truth, share, rng)) for each, truth in rounds)


def real_class(folder: Path) -> SimulatedClass:
    course = read_course(folder / "reviews.csv", folder / "staff.csv", 0, np.inf).course
    top = max(round_.grade.max() for round_ in course.rounds)
    rounds = [replace(round_, top=top) for round_ in course.rounds]
    return SimulatedClass(Course(rounds, course.reviewers), [round_.staff for round_ in rounds])


def withheld(known: SimulatedClass, values: Sequence[Floats | None]) -> Floats:
    staff = np.concatenate([round_.staff for round_ in known.course.rounds])
    unchecked: Floats = np.concatenate([each for each in values if each is not None])[np.isnan(staff)]
    return unchecked


def compare(classes: Sequence[SimulatedClass], baseline: str, size: Callable[[Floats], float]) -> tuple[float, float]:
    """The size of calibrated's errors over the baseline's, and the share of its intervals that hold the truth."""
    ours, theirs, held = [], [], []
    for known in classes:
        truth, results = withheld(known, known.truth), grade_rounds(known.course, "calibrated")
        ours.append(size(withheld(known, [each.grade for each in results]) - truth))
        theirs.append(size(withheld(known, [each.grade for each in grade_rounds(known.course, baseline)]) - truth))
        low, high = withheld(known, [each.low for each in results]), withheld(known, [each.high for each in results])
        held.append(np.mean((low <= truth) & (truth <= high)))
    return sum(ours) / sum(theirs), float(np.mean(held))


def mean_square(errors: Floats) -> float:
    return float(np.mean(errors**2))


def cells(
    draw: Draw, runs: int, seeds: int, baseline: str, size: Callable[[Floats], float] = mean_square
) -> Iterator[str]:
    generators = (np.random.default_rng(seed) for seed in range(seeds))
    figures = np.array([compare([draw(rng) for _ in range(runs)], baseline, size) for rng in generators])
    for column, spec in zip(figures.T, (".2f", ".0%"), strict=True):
        yield f"{column.mean():{spec}} ({column.min():{spec}} to {column.max():{spec}})"


def against_the_mean(title: str, classes: dict[str, Draw], seeds: int) -> Iterator[list[str]]:
    def checked(draw: Draw, share: float, rng: Generator) -> SimulatedClass:
        return staff_graded(share, draw(rng), rng)

    yield [title, "MSE / mean's", "holds", "no staff: MSE / mean's", "holds"]
    for name, draw in classes.items():
        with_staff, without = (partial(checked, draw, share) for share in (simulation.STAFF_SHARE, 0))
        yield [name, *cells(with_staff, 12, seeds, "mean"), *cells(without, 12, seeds, "mean")]


def sabtxt_table(seeds: int) -> Iterator[list[str]]:
    yield ["simulated, as in SABTXT", "MSE / sabtxt's", "holds"]
    for name, biases in simulation.SABTXT_BIASES.items():
        yield [name, *cells(partial(simulation.sabtxt_class, biases), 2, seeds, "sabtxt")]
    with_text = partial(simulation.sabtxt_class, simulation.SABTXT_BIASES["syn-symbias"], with_text=True)
    yield ["syn-symbias, long reviews more exact", *cells(with_text, 2, seeds, "sabtxt")]


def crowdgrader_table(seeds: int) -> Iterator[list[str]]:
    yield ["simulated, as in CrowdGrader", "σ / vancouver's", "holds"]
    for shape in (2, 3):
        yield [f"k = {shape}", *cells(partial(simulation.crowdgrader_class, shape), 20, seeds, "vancouver", np.std)]


def add_penalties(round_: Round, count: int, grade: float, peer_mean: float) -> Round:
    """Give the staff grade `grade` to the `count` unchecked submissions whose peer mean is nearest to `peer_mean`."""
    distances = np.abs(group_mean(round_.submission, round_.grade, len(round_.staff)) - peer_mean)
    staff = round_.staff.copy()
    staff[np.argsort(np.where(np.isnan(staff), distances, np.inf), kind="stable")[:count]] = grade
    return replace(round_, staff=staff)


def measure_penalty_effects(grade: float, peer_mean: float, seed: int) -> Iterator[float]:
    """Yield the largest change in a classmate's grade for each class size, number of checks and number of penalties."""
    rng = np.random.default_rng(seed)
    for students, check_count in ((20, 0), (20, 2), (50, 1), (50, 5), (100, 0), (100, 15), (300, 30)):
        simulated = staff_graded(check_count / students, simulation.whole_mark_class(rng, students), rng)
        [baseline] = grade_rounds(simulated.course, "calibrated")
        for penalty_count in (1, 5):
            round_ = add_penalties(simulated.course.rounds[0], penalty_count, grade, peer_mean)
            [result] = grade_rounds(simulated.with_rounds([round_]).course, "calibrated")
            yield float(np.abs(result.grade - baseline.grade)[np.isnan(round_.staff)].max())


def build_penalty_table(seeds: int) -> Iterator[list[str]]:
    yield ["penalties", "classes", "a classmate moves 0.1", "largest move"]
    for grade, peer_mean in ((0, 10), (0, 8), (0, 5), (1, 9), (2, 9)):
        moves = np.array([move for seed in range(seeds) for move in measure_penalty_effects(grade, peer_mean, seed)])
        title = f"staff {grade}, peers about {peer_mean}"
        yield [title, str(len(moves)), str(np.count_nonzero(moves >= 0.1)), f"{moves.max():.2f}"]


def simulate_staff_scale(slope: float, shift: float, rng: Generator) -> SimulatedClass:
    """Return a class whose staff would give `slope * quality + shift`, in whole marks."""
    simulated = simulation.whole_mark_class(rng)
    return replace(simulated, truth=[(slope * truth + shift).round().clip(0, 10) for truth in simulated.truth])


def build_false_penalty_table(real_classes: dict[str, Draw], seeds: int) -> Iterator[list[str]]:
    classes: dict[str, Draw] = {
        "staff agree with peers": partial(simulate_staff_scale, 1, 0),
        "staff 3 points lower": partial(simulate_staff_scale, 1, -3),
        "staff 5 points lower": partial(simulate_staff_scale, 1, -5),
        "staff give half": partial(simulate_staff_scale, 0.5, 0),
        "staff take off twice as much": partial(simulate_staff_scale, 2, -10),
    }
    yield ["no penalties", "staff grades", "treated as penalties"]
    for name, draw in (classes | real_classes).items():
        generators = map(np.random.default_rng, product(range(seeds), range(12)))
        courses = [staff_graded(simulation.STAFF_SHARE, draw(rng), rng).course for rng in generators]
        flags = np.concatenate([find_penalties(r)[~np.isnan(r.staff)] for course in courses for r in course.rounds])
        yield [name, str(len(flags)), f"{flags.mean():.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--penalties", action="store_true")
    args = parser.parse_args()

    simulated: dict[str, Draw] = {name: partial(class_with, habit) for name, habit in HABITS.items()}
    simulated |= {
        "80% of the work flawless": partial(simulation.whole_mark_class, full_marks=0.8),
        "nearly exact reviewers": partial(simulation.whole_mark_class, noise=0.3),
        "one review each": partial(simulation.whole_mark_class, reviews=1),
        "one nearly exact review each": partial(simulation.whole_mark_class, reviews=1, noise=0.3),
        "12 students, 3 reviews each": partial(simulation.whole_mark_class, students=12, reviews=3),
    }
    tables = [
        sabtxt_table(args.seeds),
        crowdgrader_table(args.seeds),
        against_the_mean("simulated, whole marks", simulated, args.seeds),
    ]
    real: dict[str, Draw] = {}
    if args.folder:
        found = {path.parent.name: real_class(path.parent) for path in sorted(args.folder.glob("*/reviews.csv"))}
        if not found:
            parser.error(f"no folder in {args.folder} has a reviews.csv")
        real = {name: partial(lambda known, rng: known, known) for name, known in found.items()}
        tables.append(against_the_mean("real", real, args.seeds))
    penalty_tables = [build_penalty_table(args.seeds), build_false_penalty_table(real, args.seeds)]
    for table in penalty_tables if args.penalties else tables + penalty_tables:
        print(aligned(list(table)), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
