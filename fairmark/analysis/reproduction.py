"""The two papers' experiments, run again on simulated classes. The papers' own figures are only quoted."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from fairmark.analysis.simulation import SABTXT_BIASES, SimulatedClass, crowdgrader_class, sabtxt_class
from fairmark.analysis.tables import aligned, figure
from fairmark.grading.consensus.methods import DEFAULT_METHOD, grade_rounds
from fairmark.grading.consensus.rounds import in_steps
from fairmark.grading.consensus.sabtxt.length import thoroughness_by_length
from fairmark.grading.consensus.sabtxt.weighting import weighted_grades
from fairmark.grading.consensus.types import Floats, Options

# ρ for k = 2 and 3, then σ for k = 2 and 3
CROWDGRADER_TABLE_2 = {"mean": (0.82, 0.63, 0.69, 1.21), "vancouver": (0.99, 0.93, 0.15, 0.38)}
# MSE on each of SABTXT_BIASES
SABTXT_TABLE_2 = {
    "sabtxt": (39.83, 27.99, 23.44),
    "mean": (88.03, 38.58, 23.76),
    "vancouver": (106.36, 46.13, 22.89),
    "mals": (86.69, 37.80, 22.94),
}
# Students and assignments, from Table 1; then Table 3's MSE: whole, without bias, without thoroughness
SABTXT_PRIVATE_CLASSES = {
    "2019 Spring": ((49, 14), (171.24, 210.37, 171.61)),
    "2019 Fall": ((65, 14), (111.15, 111.96, 112.71)),
    "2017 Spring": ((98, 17), (137.14, 140.52, 138.13)),
    "2017 Fall": ((92, 17), (227.63, 231.55, 228.44)),
}
STAND_IN_REVIEWS = 4  # the paper had three to five per submission
STAND_IN_BIASES = (-5, 15)  # most of the paper's peers graded above staff
HISTORY_SHARES = (0, 0.2, 0.4, 0.6, 0.8, 1)


@dataclass(frozen=True)
class Experiment:
    title: str
    remark: str
    runs: int
    one_run: Callable[[Generator], dict[str, list[float]]]  # figures by row
    header: Sequence[str]
    paper: Mapping[str, Sequence[float]]

    def measure(self, runs: int, seed: int, options: Options) -> dict[str, Floats]:
        results = [self.one_run(np.random.default_rng([seed, run])) for run, _ in in_steps(range(runs), options)]
        return {row: np.mean([result[row] for result in results], axis=0) for row in results[0]}

    def report(self, runs: int, seed: int, options: Options) -> str:
        rows = [self.header]
        for row, ours in self.measure(runs, seed, options).items():
            quoted = [f" ({figure(value)})" for value in self.paper[row]] if row in self.paper else [""] * len(ours)
            rows.append([row, *(figure(value) + paper for value, paper in zip(ours, quoted, strict=True))])
        return f"{self.title}\nSimulated; the average of {runs} runs. {self.remark}\n\n{aligned(rows)}"


def _grades(simulated: SimulatedClass, method: str) -> list[Floats]:
    return [result.grade for result in grade_rounds(simulated.course, method)]


def _mse(simulated: SimulatedClass, grades: Iterable[Floats]) -> float:
    """Over the submissions that staff did not grade."""
    ungraded = np.isnan(np.concatenate([round_.staff for round_ in simulated.course.rounds]))
    return float(np.mean((np.concatenate(list(grades)) - np.concatenate(simulated.truth))[ungraded] ** 2))


def _method_mse(simulated: SimulatedClass, method: str) -> float:
    return _mse(simulated, _grades(simulated, method))


def _stand_ins(rng: Generator) -> dict[str, SimulatedClass]:
    return {
        name: sabtxt_class(STAND_IN_BIASES, rng, *size, STAND_IN_REVIEWS, with_text=True)
        for name, (size, _) in SABTXT_PRIVATE_CLASSES.items()
    }


def _crowdgrader_run(rng: Generator) -> dict[str, list[float]]:
    classes = [crowdgrader_class(shape, rng) for shape in (2, 3)]
    rows: dict[str, list[float]] = {}
    for method in [*CROWDGRADER_TABLE_2, DEFAULT_METHOD]:
        pairs = [(_grades(each, method)[0], each.truth[0]) for each in classes]
        correlations = [float(np.corrcoef(*pair)[0, 1]) for pair in pairs]
        rows[method] = correlations + [float(np.std(np.subtract(*pair))) for pair in pairs]
    return rows


def _sabtxt_run(rng: Generator) -> dict[str, list[float]]:
    classes = [sabtxt_class(biases, rng) for biases in SABTXT_BIASES.values()]
    return {method: [_method_mse(each, method) for each in classes] for method in [*SABTXT_TABLE_2, DEFAULT_METHOD]}


def _ablation_run(rng: Generator) -> dict[str, list[float]]:
    rows = {}
    for name, simulated in _stand_ins(rng).items():
        rounds, no_bias = simulated.course.rounds, np.zeros(simulated.course.reviewers)
        without_bias = (
            weighted_grades(round_, no_bias, thoroughness_by_length(rounds[:index], round_, Options()))
            for index, round_ in enumerate(rounds)
        )
        without_text = simulated.with_rounds(replace(round_, text=[""] * len(round_.text)) for round_ in rounds)
        rows[f"like {name}"] = [
            _method_mse(simulated, "sabtxt"),
            _mse(simulated, without_bias),
            _method_mse(without_text, "sabtxt"),
        ]
    return rows


def _history_run(rng: Generator) -> dict[str, list[float]]:
    classes = [*_stand_ins(rng).values(), *(sabtxt_class(biases, rng) for biases in SABTXT_BIASES.values())]
    errors = []
    for simulated in classes:
        # One draw for all shares, so that each keeps the staff grades of the one before.
        drawn = [(round_, rng.random(len(round_.staff))) for round_ in simulated.course.rounds]
        thinned = [
            simulated.with_rounds(replace(r, staff=np.where(draw < share, r.staff, np.nan)) for r, draw in drawn)
            for share in HISTORY_SHARES
        ]
        baselines = [_method_mse(simulated, method) for method in ("mean", "vancouver")]
        errors.append([[_mse(simulated, _grades(each, "sabtxt")), *baselines] for each in thinned])
    return {f"{share:.0%}": list(row) for share, row in zip(HISTORY_SHARES, np.mean(errors, axis=0), strict=True)}


EXPERIMENTS = {
    "crowdgrader": Experiment(
        "CrowdGrader, Table 2: correlation with the true grades, and the deviation of the error",
        "The paper's figures are in brackets.",
        100,
        _crowdgrader_run,
        ["method", "ρ, k=2", "ρ, k=3", "σ, k=2", "σ, k=3"],
        CROWDGRADER_TABLE_2,
    ),
    "sabtxt": Experiment(
        "SABTXT, Table 2: mean squared error on the synthetic classes",
        "The paper's figures are in brackets.",
        5,
        _sabtxt_run,
        ["method", *SABTXT_BIASES],
        SABTXT_TABLE_2,
    ),
    "ablation": Experiment(
        "SABTXT, Table 3: mean squared error with each part removed",
        "The paper's figures, in brackets, are from four private classes.\nOurs are stand-ins of their size, in which "
        "longer reviews are made more accurate: compare directions, not levels.",
        20,
        _ablation_run,
        ["stand-in class", "sabtxt", "without bias", "without thoroughness"],
        {f"like {name}": errors for name, (_, errors) in SABTXT_PRIVATE_CLASSES.items()},
    ),
    "history": Experiment(
        "SABTXT, Figure 1: mean squared error by the share of past staff grades used",
        "Over the three synthetic classes and the four stand-ins.\nThe paper gives a curve and no figures: its error "
        "falls as history grows, levels off near 60%, and beats the baselines throughout.",
        5,
        _history_run,
        ["history", "sabtxt", "mean", "vancouver"],
        {},
    ),
}
