"""One throwaway site for `pages.py`: its class, and then everything that is timed on it."""

import gc
import logging
import os
import random
import tempfile
import traceback
from pathlib import Path

import time_machine

from benchmarks.pages_commands import commands_time
from benchmarks.pages_stopwatch import Stopwatch
from fairmark.config.startup import database_prepare


def site_measure(students, database_url, spare_url, only, cpu):
    with tempfile.TemporaryDirectory(prefix="fairmark-pages-") as folder:
        for name in [name for name in os.environ if name.startswith("FAIRMARK_") or name == "REDIS_URL"]:
            del os.environ[name]
        os.environ |= {"FAIRMARK_DATA_DIR": f"{folder}/site", "DATABASE_URL": database_url}
        database_prepare()
        from django.db import connection
        from django.test import override_settings

        from benchmarks.pages_jobs import inputs_write, jobs_time
        from benchmarks.pages_requests import requests_time
        from tests.app.cohort import OPENS
        from tests.app.crowd import Crowd

        watch = Stopwatch(only, cpu)
        random.seed(1)
        logging.getLogger("django.request").disabled = True  # /readyz answers 503, since no worker runs
        logging.getLogger("fairmark.operations.orphans").disabled = True  # a request that is undone leaves its files
        with (
            time_machine.travel(OPENS, tick=False) as clock,
            override_settings(ROOT_URLCONF="benchmarks.rush_empty", ALLOWED_HOSTS=["testserver"]),
        ):
            crowd = Crowd(clock, students)
            if connection.vendor == "postgresql":
                connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum does
                watch.backend = connection.connection.get_backend_pid()
            gc.freeze()  # a server does not hold the class in memory, for the collector to walk through
            try:
                requests_time(watch, crowd, when_published=lambda: jobs_time(watch, crowd))
            except Exception:  # what has been timed so far took minutes, and is still worth printing
                watch.faults.append(traceback.format_exc())
            inputs_write(crowd, Path(folder))
        watch.backend = None
        connection.close()
        commands_time(watch, students, Path(folder), spare_url)
        return watch.timings, watch.faults
