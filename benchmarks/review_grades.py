"""How each review grade treats honest and careless reviewers.

    .venv/bin/python -m benchmarks.review_grades [FOLDER] [--samples 100]

FOLDER holds real classes, each a folder with the reviews.csv and staff.csv that `fairmark aggregate` reads. Every
submission needs a staff grade; 15% of them are shown at a time. The scale runs from 0 to the highest peer grade.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from fairmark.analysis.review_files import read_course
from fairmark.analysis.simulation import STAFF_SHARE, spot_checked, whole_mark_class
from fairmark.analysis.tables import aligned
from fairmark.grading.consensus.methods import grade_rounds
from fairmark.grading.consensus.penalties import exclude_penalties
from fairmark.grading.consensus.review_grades import REVIEW_GRADES, review_grades
from fairmark.grading.consensus.types import Course, Floats, Round

PLANTED_SHARE = 0.1


@dataclass(frozen=True)
class Sample:
    round: Round
    truth: Floats


# What a planted reviewer would give for each review of the round.
STRATEGIES: dict[str, Callable[[Sample, Generator], Floats | float]] = {
    "as staff": lambda sample, rng: sample.truth[sample.round.submission],
    "all full": lambda sample, rng: sample.round.top,
    "all average": lambda sample, rng: float(sample.round.grade.mean().round()),
    "drawn": lambda sample, rng: rng.choice(sample.round.grade, len(sample.round.grade)),
    "uniform": lambda sample, rng: rng.uniform(0, sample.round.top, len(sample.round.grade)).round(),
    "all zero": lambda sample, rng: 0.0,
}
SIMULATED = {
    "simulated, typical": (1.0, 0.0),  # noise, and the share of flawless work
    "simulated, noisy": (2.0, 0.0),
    "simulated, 80% flawless": (1.0, 0.8),
}


def simulated_samples(kind: str, count: int, rng: Generator) -> list[Sample]:
    noise, full_marks = SIMULATED[kind]
    classes = [whole_mark_class(rng, noise=noise, full_marks=full_marks) for _ in range(count)]
    return [Sample(each.course.rounds[0], each.truth[0]) for each in classes]


def real_samples(folder: Path, count: int, rng: Generator) -> list[Sample]:
    rounds = read_course(folder / "reviews.csv", folder / "staff.csv", 0, np.inf).course.rounds
    top = max(round_.grade.max() for round_ in rounds)
    return [
        Sample(replace(round_, top=top, staff=spot_checked(round_.staff, STAFF_SHARE, rng)), round_.staff)
        for round_ in rounds
        for _ in range(count // len(rounds))
    ]


def earned(round_: Round, name: str) -> Floats:
    reviewers = int(round_.reviewer.max()) + 1
    return review_grades(round_, grade_rounds(Course([round_], reviewers), "mean")[0], reviewers, name)


def as_given(samples: Sequence[Sample], name: str) -> Floats:
    grades = np.concatenate([earned(sample.round, name) for sample in samples])
    return np.extract(~np.isnan(grades), grades)


def of_varied_graders(samples: Sequence[Sample], name: str) -> float:
    """The mean review grade of those who did not give all their submissions the same grade."""
    grades = []
    for round_ in (sample.round for sample in samples):
        distinct = np.unique(np.column_stack([round_.reviewer, round_.grade]), axis=0)[:, 0].astype(np.int64)
        grades.append(earned(round_, name)[np.bincount(distinct) > 1])
    return float(np.nanmean(np.concatenate(grades)))


def planted(samples: Sequence[Sample], name: str, strategy: str, rng: Generator) -> float:
    """The mean review grade of a tenth of the reviewers, once they all follow the strategy."""
    grades = []
    for sample in samples:
        everyone = np.unique(sample.round.reviewer)
        chosen = rng.choice(everyone, round(PLANTED_SHARE * len(everyone)), replace=False)
        given = np.where(np.isin(sample.round.reviewer, chosen), STRATEGIES[strategy](sample, rng), sample.round.grade)
        grades.append(earned(replace(sample.round, grade=given), name)[chosen])
    return float(np.nanmean(np.concatenate(grades)))


def change_when_narrowed(samples: Sequence[Sample], name: str) -> float:
    """The largest change in anyone's review grade when 0..10 is squeezed into 4..8.

    Penalties are excluded first, because their detection depends on the scale's minimum.
    """

    def narrowed(round_: Round) -> Round:
        return replace(round_, grade=0.4 * (round_.top + round_.grade), staff=0.4 * (round_.top + round_.staff))

    rounds = [exclude_penalties(sample.round) for sample in samples]
    changes = [earned(narrowed(round_), name) - earned(round_, name) for round_ in rounds]
    return float(np.nanmax(np.abs(np.concatenate(changes))))


def loss_from_agreeing(samples: Sequence[Sample], name: str, rng: Generator, tries: int = 10) -> float:
    """The most that anyone loses by moving one grade half or all of the way to the staff's."""
    worst = 0.0
    for round_ in (sample.round for sample in samples):
        before, staff = earned(round_, name), round_.staff[round_.submission]
        for review in rng.permutation(np.flatnonzero(np.abs(round_.grade - staff) > 0))[:tries]:
            grade, reviewer = round_.grade.copy(), round_.reviewer[review]
            grade[review] += rng.choice([0.5, 1]) * (staff[review] - grade[review])
            worst = max(worst, float(before[reviewer] - earned(replace(round_, grade=grade), name)[reviewer]))
    return worst


def table(classes: dict[str, list[Sample]], name: str) -> Iterator[list[str]]:
    yield [name, "as given", "under half", "varied", *STRATEGIES, "narrowed", "agreeing costs"]
    for title, samples in classes.items():
        rng, grades = np.random.default_rng(2), as_given(samples, name)
        yield [
            title,
            f"{grades.mean():.2f}",
            f"{np.mean(grades < 0.5):.2%}",
            f"{of_varied_graders(samples, name):.2f}",
            *(f"{planted(samples, name, strategy, rng):.2f}" for strategy in STRATEGIES),
            f"{change_when_narrowed(samples, name):.3f}",
            f"{loss_from_agreeing(samples, name, rng):.3f}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--samples", type=int, default=100)
    args = parser.parse_args()
    rng = np.random.default_rng(1)
    classes = {kind: simulated_samples(kind, args.samples, rng) for kind in SIMULATED}
    for reviews in sorted(args.folder.glob("*/reviews.csv")) if args.folder else []:
        classes[reviews.parent.name] = real_samples(reviews.parent, args.samples, rng)
    for name in REVIEW_GRADES:
        print(aligned(list(table(classes, name))), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
