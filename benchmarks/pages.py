"""Times every page, endpoint, job and command for classes of several sizes, and lists the worst first.

    .venv/bin/python -m benchmarks.pages [--database sqlite] [--only PATTERN] [STUDENTS ...]

It finds them itself, and fails on one that it cannot time. Each size and database gets a new site.
"""

import argparse
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

from benchmarks.pages_site import site_measure
from benchmarks.pages_stopwatch import EMPTY, Kind
from fairmark.analysis.tables import aligned
from tests.services import Postgres, new_database

DATABASES = ["sqlite", "postgresql"]
STUDENT_GROWTH, STUDENT_PAGES, STAFF_GROWTH, LINEAR_GROWTH = 1.3, 3, 2, 1.3


def excess(kind, costs, sizes):
    """The cost as a share of what its target allows: above 1 misses it. The targets are for 200, 2,000 and 20,000."""
    if kind is Kind.STUDENT:
        return max(costs[-1] / costs[0] / STUDENT_GROWTH, costs[-1] / STUDENT_PAGES)
    if kind is Kind.STAFF:
        return costs[1] / costs[0] / STAFF_GROWTH
    return costs[-1] / costs[-2] / (sizes[-1] / sizes[-2]) / LINEAR_GROWTH


def table(sizes, sites):
    rows = []
    for name, first in sites[0].items():
        if all(name in site for site in sites):
            costs = [site[name].seconds / (site[name].empty or site[EMPTY].seconds) for site in sites]
            cells = [f"{name}{' (refused)' * first.is_refused}", first.kind, *(f"{cost:,.1f}" for cost in costs)]
            cells += [f"{1000 * sites[-1][name].seconds:,.1f}", str(first.queries or "")]
            rows.append((excess(first.kind, costs, sizes), cells))
    header = [
        "in empty pages",
        "kind",
        *(f"{size:,}" for size in sizes),
        f"ms at {sizes[-1]:,}",
        "queries",
        "of target",
    ]
    return aligned([header, *([*cells, f"{share:.2f}"] for share, cells in sorted(rows, reverse=True))])


def database_measure(database, args):
    """Prints the table, and returns what went wrong. Each site has a process, since Django reads its settings once."""
    sites, faults = [], []
    with ExitStack() as stack:
        server = stack.enter_context(Postgres()) if database == "postgresql" else None
        pool = stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1))
        for size in args.students:
            urls = [new_database(server.url) if server else "" for _ in range(2)]
            timings, its_faults = pool.submit(site_measure, size, *urls, args.only, args.cpu).result()
            sites.append(timings)
            faults += its_faults
            print(f"{database}, {size:,} students, at a load of {os.getloadavg()[0]:.1f}", *its_faults, sep="\n")
            print(f"{table(args.students[: len(sites)], sites)}\n" if len(sites) > 1 else "", flush=True)
    if uneven := {name for site in sites for name in site if not all(name in other for other in sites)}:
        faults.append(f"Not timed at every size: {', '.join(sorted(uneven))}")
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("students", type=int, nargs="*", default=[200, 2000, 20000])
    parser.add_argument("--database", choices=DATABASES, action="append")
    parser.add_argument("--only", default="", metavar="PATTERN", help="time the rows whose names match")
    parser.add_argument("--cpu", action="store_true", help="count processor time, on a busy machine")
    args = parser.parse_args()
    if len(args.students) < 2:
        parser.error("give two sizes or more")
    faults = [fault for database in args.database or DATABASES for fault in database_measure(database, args)]
    sys.exit("\n".join(dict.fromkeys(faults)) or None)


if __name__ == "__main__":
    main()
