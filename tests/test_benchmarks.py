"""Each benchmark still runs, at a size too small for its figures to mean anything."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest

from benchmarks import ora2
from tests.manual import CHECKOUT
from tests.services import Postgres

# Each with a line that it prints only once its work is done.
SMALL = {
    "accuracy --seeds 1": r"12 students, 3 reviews each .*\d",
    "allocation --seeds 1 --students 8 --assignments 2": r"routed +\d\.\d\d +\d +\d",
    "checks --seeds 1": r"half of the work flawless +\d",
    "engine --students 1000": r"calibrated, 100 to 1,000 students: \d",
    "faults --help": r"--plant-bugs",  # tests/faults runs the trial itself
    "pages --database sqlite --only gradebook|grade$ 30 40": r"job grade .*\d",
    "query_cache 12": r"courses.policy._seated_at +\d",
    "review_grades --samples 2": r"\d\.\d\d +\d+\.\d\d%",
    "rush sqlite --students 8 --at-once 2 --pdf-share 0.3": r"Stored: 8 clean files, 40 reviews[\s\S]*Errors: 0",
    "student_path 24": r"review page +\d",
}


@pytest.mark.parametrize("command", SMALL)
def test_benchmark_runs(command):
    program = [sys.executable, "-m", *f"benchmarks.{command}".split()]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}  # NumPy's others would only spin
    done = subprocess.run(program, cwd=CHECKOUT, env=one_thread, capture_output=True, text=True)
    assert re.search(SMALL[command], done.stdout), done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_our_side_of_the_comparison_grades_everyone():
    """ORA2's side is left to the benchmark, which installs it."""
    with Postgres() as postgres, ExitStack() as stack:
        ours = ora2.Side(stack, sys.executable, "benchmarks.ora2_ours", postgres)
        ora2.take_turns([ours], students=8, criteria=3)
    assert ours.samples["grade"][0]["outcome"] == 8
