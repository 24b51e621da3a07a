"""The stopwatch that both sides of the comparison run under."""

import json
import sys
import time

from django.db import connection


def serve(side):
    """Each line of input names a method and lists the arguments of its calls. A line of measurements answers it."""
    queries = 0

    def counted(execute, *arguments):
        nonlocal queries
        queries += 1
        return execute(*arguments)

    def measured(method, arguments):
        before, start = queries, time.perf_counter()
        outcome = method(*arguments)
        return {"seconds": time.perf_counter() - start, "queries": queries - before, "outcome": outcome}

    with connection.execute_wrapper(counted):
        for line in sys.stdin:
            name, calls = json.loads(line)
            print(json.dumps([measured(getattr(side, name), arguments) for arguments in calls]), flush=True)
