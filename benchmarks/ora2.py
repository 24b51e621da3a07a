"""Fairmark's services against Open edX ORA2's peer API: one PostgreSQL, one class, one rubric, taking turns.

    .venv/bin/python -m benchmarks.ora2 [--criteria 3] [STUDENTS ...]

ORA2 is AGPL. The first run installs it from PyPI into an environment of its own, in the user's cache folder, and only
`ora2_theirs` imports it. Both sides have the same Python, Django and driver. docs/performance.md has the method.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import venv
from collections import defaultdict
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from random import Random

from platformdirs import user_cache_path

from fairmark.analysis.tables import aligned
from tests.services import Postgres, new_database, sql

ORA2 = "ora2==7.1.4"
REVIEWS = 5
LEVELS = 5
TURN = 20  # students, who all have a review open before the first hands one in
ESSAY = "The interval halves at each step, so the loop ends after about log n of them. " * 20
FEEDBACK = "The invariant is stated well, but the empty list is not covered. Say what is returned then."
OPERATIONS = {"next_review": "get the next review", "save_review": "save a review", "grade": "grade the class"}


def their_python():
    wanted = [ORA2, *(f"{name}=={version(name)}" for name in ("django", "psycopg2-binary", "django-environ"))]
    folder = user_cache_path("fairmark") / f"ora2-{sys.implementation.cache_tag}"
    venv.create(folder, with_pip=True, symlinks=True)
    subprocess.run([folder / "bin/pip", "install", "-qq", *wanted], check=True)
    return folder / "bin/python"


class Side:
    """A process that `ora2_side.serve` runs in, with a database of its own."""

    def __init__(self, stack, python, module, postgres):
        self.url, self.samples = new_database(postgres.url), defaultdict(list)
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        environment = {name: value for name, value in os.environ.items() if not name.startswith("FAIRMARK_")}
        environment |= {"DATABASE_URL": self.url, "REDIS_URL": "", "FAIRMARK_DATA_DIR": folder}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen([python, "-m", module], cwd=Path(__file__).parents[1], env=environment, **pipes)
        self.process = stack.enter_context(process)

    def do(self, operation, *calls):
        print(json.dumps([operation, calls]), file=self.process.stdin, flush=True)
        self.samples[operation] += json.loads(self.process.stdout.readline())

    def median(self, operation, measure):
        return statistics.median(sample[measure] for sample in self.samples[operation])

    def mean(self, operation, measure):
        return statistics.fmean(sample[measure] for sample in self.samples[operation])


def take_turns(sides, students, criteria):
    rng, analysed = Random(students), 0
    for side in sides:
        side.do("prepare", [students, criteria, LEVELS, REVIEWS, ESSAY])
    for round_ in range(REVIEWS):
        order = rng.sample(range(students), students)
        for start in range(0, students, TURN):
            turn, saved = order[start : start + TURN], round_ * students + start
            reviews = [[student, [rng.randrange(LEVELS) for _ in range(criteria)], FEEDBACK] for student in turn]
            if saved >= 1.2 * analysed:  # as autovacuum would, if a deadline's reviews did not come within minutes
                analysed = saved
                analyse(sides)
            for side in rng.sample(sides, len(sides)):
                side.do("next_review", *([student] for student in turn))
                side.do("save_review", *reviews)
    analyse(sides)
    for side in sides:
        side.do("grade", [])


def analyse(sides):
    for side in sides:
        sql(side.url, "VACUUM ANALYZE")


def rows(students, theirs, ours):
    for operation, label in OPERATIONS.items():
        yield [
            f"{label}, {students:,}",
            *(f"{1000 * side.median(operation, 'seconds'):,.1f}" for side in (theirs, ours)),
            *(f"{side.mean(operation, 'queries'):,.1f}" for side in (theirs, ours)),
            f"{theirs.median(operation, 'seconds') / ours.median(operation, 'seconds'):.2f}",
            f"{theirs.mean(operation, 'seconds') / ours.mean(operation, 'seconds'):.2f}",
        ]
    graded = [side.samples["grade"][0]["outcome"] for side in (theirs, ours)]
    print("Of {:,} students, ORA2 graded {:,} and Fairmark {:,}.".format(students, *graded), file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("students", type=int, nargs="*", default=[200, 2000])
    parser.add_argument("--criteria", type=int, default=3)
    args = parser.parse_args()
    pythons = {"benchmarks.ora2_theirs": their_python(), "benchmarks.ora2_ours": sys.executable}
    table = [["median ms", "ORA2", "Fairmark", "ORA2's queries", "Fairmark's", "times faster", "by the mean"]]
    with Postgres() as postgres:
        for students in args.students:
            with ExitStack() as stack:
                sides = [Side(stack, python, module, postgres) for module, python in pythons.items()]
                take_turns(sides, students, args.criteria)
            table += rows(students, *sides)
    print(aligned(table), f"Load average: {os.getloadavg()[1]:.1f}", sep="\n")


if __name__ == "__main__":
    main()
