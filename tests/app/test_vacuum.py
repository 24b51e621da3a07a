import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from fairmark.jobs.models import Job
from fairmark.jobs.running import RETRY_DELAY, job_run
from fairmark.terms.erasing import vacuum
from fairmark.terms.erasing.student import student_erase


@pytest.mark.sqlite_only
@pytest.mark.django_db(transaction=True)
def test_erased_text_leaves_the_database_files_once_no_reader_needs_it(make_cohort, monkeypatch):
    def is_text_on_disk():
        return any(b"zebra" in Path(f"{database}{suffix}").read_bytes() for suffix in ("", "-wal"))

    monkeypatch.setattr(vacuum, "CHECKPOINT_TIMEOUT_MS", 0)
    cohort, database = make_cohort(2), connection.settings_dict["NAME"]
    cohort.submit(cohort.students[0], "A zebra. " * 2000)
    with closing(sqlite3.connect(database, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM submissions_version").fetchall()
        student_erase(cohort.students[0], by=cohort.instructor, now=timezone.now())
        job = Job.objects.get(kind="vacuum")
        job_run(job.pk)
        reader.execute("ROLLBACK")
        cohort.clock.shift(RETRY_DELAY)
        job.refresh_from_db()
        assert job.state == Job.State.QUEUED
        job_run(job.pk)
        job.refresh_from_db()
        assert (job.state, is_text_on_disk()) == (Job.State.DONE, False)
