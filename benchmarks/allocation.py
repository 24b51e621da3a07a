"""Simulated terms on the real allocator, with no-shows, abandoned reviews and a last-hour rush.

    .venv/bin/python -m benchmarks.allocation [--seeds 4] [--students 60] [--assignments 10]

It works on a database of its own, which it throws away. Staff grade 15% of each assignment. Errors are those of the
other grades, from the second assignment on; a cell is a ratio of mean squared errors, ± its standard error.
"""

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import django
import numpy as np
from django.core.management import call_command
from numpy.random import Generator

from benchmarks.checks import ratio_cell
from benchmarks.spot_checks import checked_at_random, checked_in_order, unchecked_errors
from fairmark.analysis.simulation import SABTXT_BIASES, SimulatedClass, simulated_round
from fairmark.analysis.tables import aligned
from fairmark.grading.consensus.types import Course, Floats

if TYPE_CHECKING:
    from benchmarks.simulated_term import Allocated

# The check_percent that makes the allocator steer to so many of the submissions, and their share of the 15% checked.
STEERING = {"5%": (15, 1 / 3), "15%": (45, 1.0)}


@dataclass(frozen=True)
class Term:
    top: int
    truth: Floats  # by assignment and submission
    grades: Floats  # by assignment, reviewer and submission: what they would give it

    @classmethod
    def of(cls, top: int, truth: Floats, bias: Floats, deviation: Floats, rng: Generator, decimals: int) -> Term:
        grades = rng.normal(truth[:, None, :] + bias[:, None], deviation[:, None])
        return cls(top, truth, grades.round(decimals).clip(0, top))

    def as_allocated(self, allocated: Sequence[Allocated]) -> SimulatedClass:
        students = self.truth.shape[1]
        rounds = [
            simulated_round(
                self.top, np.full(students, np.nan), one.submission, one.reviewer, grades[one.reviewer, one.submission]
            )
            for one, grades in zip(allocated, self.grades, strict=True)
        ]
        return SimulatedClass(Course(rounds, students), list(self.truth))


def sabtxt_term(biases: tuple[float, float], rng: Generator, assignments: int, students: int) -> Term:
    truth = rng.uniform(50, 100, (assignments, students))
    return Term.of(100, truth, rng.uniform(*biases, students), rng.uniform(2, 20, students), rng, 2)


def crowdgrader_term(rng: Generator, assignments: int, students: int) -> Term:
    truth = rng.normal(50, 1, (assignments, students))
    return Term.of(100, truth, np.zeros(students), rng.gamma(2, 0.4, students) ** 2, rng, 2)


def whole_mark_term(generosity: float, log_spread: float, rng: Generator, assignments: int, students: int) -> Term:
    truth = rng.normal(7, 1.7, (assignments, students)).clip(0, 10).round()
    return Term.of(10, truth, rng.normal(generosity, 0.5, students), rng.lognormal(0, log_spread, students), rng, 0)


KINDS: dict[str, Callable[[Generator, int, int], Term]] = {
    **{name: partial(sabtxt_term, biases) for name, biases in SABTXT_BIASES.items()},
    "CrowdGrader, k = 2": crowdgrader_term,
    "whole marks, reviewers alike": partial(whole_mark_term, 0.3, 0.3),
    "whole marks, generous and uneven": partial(whole_mark_term, 1.5, 0.7),
}


def error(term: Term, allocated: Sequence[Allocated], checking: Callable[..., SimulatedClass], method: str) -> float:
    checked = checking(term.as_allocated(allocated), [one.lots for one in allocated])
    return float(unchecked_errors(checked, method)[1:].mean())


def coverage_row(name: str, allocated: Sequence[Allocated]) -> list[str]:
    """Of the submissions that reviewers were not steered to."""
    counts = [np.bincount(one.submission, minlength=len(one.lots))[one.lots >= 0] for one in allocated]
    every = np.concatenate(counts)
    within = [np.mean([np.ptp(each) <= gap for each in counts]) for gap in (1, 2)]
    return [name, f"{every.mean():.2f}", str(every.min()), *(f"{x:.1%}" for x in (np.mean(every >= 3), *within))]


def tables(seeds: int, assignments: int, students: int) -> Iterator[list[list[str]]]:
    from benchmarks.simulated_term import run_term

    errors: dict[tuple[str, str], list[float]] = defaultdict(list)
    allocations: dict[str, list[Allocated]] = defaultdict(list)
    for seed in range(seeds):
        terms = {name: draw(np.random.default_rng(seed), assignments, students) for name, draw in KINDS.items()}
        # Without routing, grades have no say in who reviews what, so one run serves every kind of class.
        unrouted = partial(run_term, np.zeros((assignments, students, students)), 10, seed, routed=False)
        random_ties = unrouted(steered_percent=0)
        steered = {name: unrouted(steered_percent=percent) for name, (percent, _) in STEERING.items()}
        allocations["random ties"] += random_ties
        for name, allocated in steered.items():
            allocations[f"steered to {name}"] += allocated
        for kind, term in terms.items():
            routed = run_term(term.grades, term.top, seed, routed=True, steered_percent=0)
            allocations["routed"] += routed
            errors[kind, "baseline"].append(error(term, random_ties, checked_at_random, "calibrated"))
            errors[kind, "checks"].append(error(term, random_ties, checked_in_order, "calibrated"))
            errors[kind, "routing"].append(error(term, routed, checked_at_random, "calibrated"))
            errors[kind, "both"].append(error(term, routed, checked_in_order, "calibrated"))
            errors[kind, "sabtxt"].append(error(term, random_ties, checked_in_order, "sabtxt"))
            for name, (_, share) in STEERING.items():
                for method in ("calibrated", "sabtxt"):
                    checking = partial(checked_in_order, random_share=share)
                    errors[kind, f"{method}, {name}"].append(error(term, steered[name], checking, method))
        print(f"Seed {seed + 1} of {seeds}", file=sys.stderr)

    def ratios(title: str, baselines: dict[str, str]) -> list[list[str]]:
        def cells(kind: str) -> Iterator[str]:
            return (ratio_cell(np.array(errors[kind, a]), np.array(errors[kind, b])) for a, b in baselines.items())

        return [[title, *baselines], *([kind, *cells(kind)] for kind in KINDS)]

    yield ratios("MSE / random ties and checks'", dict.fromkeys(("checks", "routing", "both"), "baseline"))
    unsteered = {"calibrated": "checks", "sabtxt": "sabtxt"}
    yield ratios("MSE steered / not", {f"{method}, {n}": arm for method, arm in unsteered.items() for n in STEERING})
    header = ["graded reviews", "mean", "fewest", "3 or more", "counts within 1", "within 2"]
    yield [header, *(coverage_row(name, allocated) for name, allocated in allocations.items())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--students", type=int, default=60)
    parser.add_argument("--assignments", type=int, default=10)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="fairmark-allocation-") as folder:
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        os.environ.update(FAIRMARK_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="fairmark.config.settings")
        django.setup()
        call_command("migrate", verbosity=0)
        for table in tables(args.seeds, args.assignments, args.students):
            print(aligned(table), end="\n\n")


if __name__ == "__main__":
    main()
