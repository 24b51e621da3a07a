"""Runs a class on a site that keeps failing, and checks that nothing was lost. See docs/reliability.md.

.venv/bin/python -m benchmarks.faults embedded|cluster [--seed N] [--plant-bugs] …
"""

import signal
import tempfile
import time
from pathlib import Path
from statistics import median

import click

from tests.faults.sites import Cluster, Embedded
from tests.faults.trial import Trial

SET_UPS = {"embedded": Embedded, "cluster": Cluster}
RESUME_SECONDS = 60


@click.command(context_settings={"show_default": True})
@click.argument("set_up", type=click.Choice(list(SET_UPS)))
@click.option("--seed", default=1)
@click.option("--students", type=click.IntRange(5), default=60)
@click.option("--at-once", type=click.IntRange(1), default=3, help="Assignments under way at a time.")
@click.option("--operations", default=10_000, help="At least.")
@click.option("--rounds", default=4, help="How often each kind of fault comes.")
@click.option("--plant-bugs", is_flag=True, help="Break Fairmark in three ways, to see the checks fail.")
def main(set_up: str, plant_bugs: bool, **size: int) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped too
    folder, began = Path(tempfile.mkdtemp(prefix="fairmark-trial-")), time.monotonic()
    print(f"The servers' logs are in {folder}", flush=True)
    with SET_UPS[set_up](folder, has_bugs=plant_bugs) as site:
        trial = Trial(site, backs_up=True, **size)
        problems = trial.run()
        for label, figure in figures(trial).items():
            print(f"{figure:>8,.0f}  {label}")
    if (longest := max(trial.watch.silences, default=0)) > RESUME_SECONDS:
        problems.append(f"A job took {longest:.0f} seconds to resume")
    print(f"{len(problems)} problems in {time.monotonic() - began:.0f} seconds", *problems, sep="\n")
    raise SystemExit(bool(problems))


def figures(trial: Trial) -> dict[str, float]:
    ledger, site, silences = trial.ledger, trial.site, trial.watch.silences
    return {
        **ledger.counts,
        "versions of work": sum(map(len, ledger.work.values())),
        "files": sum(len(versions[-1].files) for versions in ledger.work.values()),
        "reviews": len(ledger.reviews),
        "runs": site.query("SELECT count(*) FROM grading_run")[0][0],
        "publications": len(ledger.published),
        "mails received": len(site.mailbox.received),
        **{f"mails {state}": n for state, n in site.query("SELECT state, count(*) FROM mail_message GROUP BY state")},
        "versions of work in the backup": sum(map(len, trial.backed_up.work.values())) if trial.backed_up else 0,
        "reviews in the backup": len(trial.backed_up.reviews) if trial.backed_up else 0,
        "jobs resumed": len(silences),
        "seconds to resume, median": median(silences or [0]),
        "seconds to resume, at most": max(silences, default=0),
        "faults": trial.met.total(),
        **{f"  {kind}": count for kind, count in sorted(trial.met.items())},
    }


if __name__ == "__main__":
    main()
