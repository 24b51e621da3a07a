"""`fairmark reproduce`: the papers' experiments."""

import click

from fairmark.analysis.reproduction import EXPERIMENTS
from fairmark.cli._grading import progress_notes, seed_option, show
from fairmark.grading.consensus.types import Options


@click.command()
@click.argument("experiments", type=click.Choice(list(EXPERIMENTS)), nargs=-1)
@click.option("--runs", type=click.IntRange(1), help="Simulated classes to average.  [default: 5 to 100]")
@seed_option
def command(experiments: tuple[str, ...], runs: int | None, seed: int) -> None:
    """Rerun the CrowdGrader and SABTXT papers' experiments.

    Prints our figures, all from simulated classes, beside the papers'. With no experiment named, runs them all.
    """
    for name in experiments or EXPERIMENTS:
        experiment = EXPERIMENTS[name]
        show(experiment.report(runs or experiment.runs, seed, Options(progress=progress_notes(name))) + "\n")
