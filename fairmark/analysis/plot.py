"""The picture that goes with an evaluation. Needs the plot extra."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from fairmark.analysis.evaluation import Evaluation

BETTER, WORSE = "#2a6fb0", "#6f7883"


def save_error_plot(evaluations: Mapping[str, Evaluation], baseline: Evaluation, path: Path) -> None:
    """A bar for each method's MSE, in the order given, beside a line for the baseline's."""
    figure = Figure(figsize=(7, 1.4 + 0.35 * len(evaluations)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        list(evaluations),
        [each.mse for each in evaluations.values()],
        xerr=[each.relative_to(baseline)[1] * baseline.mse for each in evaluations.values()],
        color=[BETTER if each.mse < baseline.mse else WORSE for each in evaluations.values()],
    )
    axes.bar_label(bars, fmt="%.2f", label_type="center", color="white")
    axes.axvline(baseline.mse, color="black", linestyle=":", linewidth=1)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(f"Error on {len(baseline.squared_errors):,} held-out staff grades", loc="left")
    axes.set_xlabel("Mean squared error, ± one standard error against the plain mean (dotted)")
    figure.savefig(path, dpi=150)
