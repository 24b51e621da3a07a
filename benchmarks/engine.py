"""Speed and memory of the grading methods on simulated classes.

    .venv/bin/python -m benchmarks.engine [--students 100000]

Times are processor seconds on one thread, the best of several. Each ratio compares two times from the same run.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np

from fairmark.analysis.simulation import SABTXT_BIASES, sabtxt_class
from fairmark.grading.consensus.methods import DEFAULT_METHOD, grade_rounds
from fairmark.grading.consensus.types import Course, Options, Round
from fairmark.sheets.writing import Cell, csv_lines

Message = tuple[int, float, float]  # source, value, variance


def plain_vancouver(round_: Round) -> dict[int, float]:
    """Algorithm 1 of de Alfaro and Shavlovsky (2013), line by line. It needs two reviews or more at every node."""

    def weights(messages: Sequence[Message]) -> list[float]:
        raw = [1 / (1e-4 + variance) for _, _, variance in messages]
        total = sum(raw)
        return [weight / total for weight in raw]

    def estimate(messages: Sequence[Message]) -> float:
        return sum(weight * value for weight, (_, value, _) in zip(weights(messages), messages, strict=True))

    def variance_of(messages: Sequence[Message]) -> float:
        return sum(weight**2 * variance for weight, (_, _, variance) in zip(weights(messages), messages, strict=True))

    edges = zip(round_.submission.tolist(), round_.reviewer.tolist(), strict=True)
    grade = dict(zip(edges, round_.grade.tolist(), strict=True))
    to_item: defaultdict[int, list[Message]] = defaultdict(list)
    for (item, user), given in grade.items():
        to_item[item].append((user, given, 1.0))
    for _ in range(20):
        to_user: defaultdict[int, list[Message]] = defaultdict(list)
        for item, messages in to_item.items():
            for user, _, _ in messages:
                others = [message for message in messages if message[0] != user]
                to_user[user].append((item, estimate(others), variance_of(others)))
        to_item = defaultdict(list)
        for user, messages in to_user.items():
            for item, _, _ in messages:
                errors = [(other, (x - grade[other, user]) ** 2, v) for other, x, v in messages if other != item]
                to_item[item].append((user, grade[item, user], estimate(errors)))
    return {item: estimate(messages) for item, messages in to_item.items()}


def course_of(students: int, assignments: int) -> Course:
    return sabtxt_class(SABTXT_BIASES["syn-asymbias"], np.random.default_rng(1), students, assignments).course


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def grading_seconds(course: Course, method: str, repeats: int = 3) -> float:
    """For the last assignment, with the others as its history."""
    return seconds(partial(grade_rounds, course, method, Options(first=len(course.rounds) - 1)), repeats)


def command_peak_megabytes(round_: Round) -> float:
    """Of the whole `fairmark aggregate` process, reading and printing included."""
    pairs = zip(round_.submission.tolist(), round_.reviewer.tolist(), round_.grade.tolist(), strict=True)
    checked = np.flatnonzero(~np.isnan(round_.staff)).tolist()
    with TemporaryDirectory() as folder:

        def saved(name: str, header: Sequence[str], rows: Iterator[Sequence[Cell]]) -> Path:
            path = Path(folder, name)
            with path.open("w", newline="") as file:
                file.writelines(csv_lines([header]))
                file.writelines(csv_lines(rows))
            return path

        reviews = saved("reviews.csv", ["submission", "reviewer", "grade"], pairs)
        staff = saved("staff.csv", ["submission", "grade"], ((each, float(round_.staff[each])) for each in checked))
        fairmark = Path(sys.executable).with_name("fairmark")
        command = [fairmark, "aggregate", reviews, "--staff", staff, "--scale", "0:100"]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * bytes_per_unit / 1e6


def measurements(most: int) -> Iterator[tuple[str, bool]]:
    # First, because a child's peak memory starts from its parent's.
    peak = command_peak_megabytes(course_of(most, 1).rounds[0])
    yield f"{DEFAULT_METHOD}, {most:,} students from files: {peak:.0f} MB at the peak (at most 1,000)", peak <= 1000

    usual = most // 50
    course = course_of(usual, 1)
    plain, fast = seconds(partial(plain_vancouver, course.rounds[0])), grading_seconds(course, "vancouver", 20)
    text = f"{fast * 1000:.1f} ms against {plain:.2f} s in plain Python, {plain / fast:.0f} times as fast"
    yield f"vancouver, {usual:,} students: {text} (at least 200)", plain / fast >= 200

    took = grading_seconds(course_of(usual, 11), DEFAULT_METHOD)
    text = f"{took:.2f} s (at most 4), {took / plain:.2f} of the plain vancouver's time for one assignment"
    yield f"{DEFAULT_METHOD}, {usual:,} students with ten assignments of history: {text}", took <= 4

    for method in ("vancouver", DEFAULT_METHOD):
        times = {size: grading_seconds(course_of(size, 1), method) for size in (most // 100, most // 10, most)}
        for (fewer, small), (more, large) in pairwise(times.items()):
            text = f"{small:.3f} s to {large:.3f} s, {large / small:.1f} times as long (at most 12)"
            yield f"{method}, {fewer:,} to {more:,} students: {text}", large / small <= 12


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, default=100_000, help="in the largest class; the aims are for 100,000")
    missed = False
    for line, met in measurements(parser.parse_args().students):
        print(f"{'met   ' if met else 'MISSED'} {line}", flush=True)
        missed |= not met
    sys.exit(missed)


if __name__ == "__main__":
    main()
