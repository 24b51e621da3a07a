import threading
from concurrent.futures import Future
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.urls import reverse
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.common.outages import StorageFailure
from fairmark.jobs import running, tasks
from fairmark.jobs.celery import app
from fairmark.jobs.models import Job
from fairmark.jobs.running import LEASE, MAX_ATTEMPTS, OUTAGE_PATIENCE, job_run
from fairmark.jobs.services import due_jobs, job_enqueue, jobs_retry
from tests.app.cohort import browser, make_user, words

outcomes = []


def handler(*, progress):
    if error := outcomes.pop(0):
        raise error


@pytest.fixture
def job(db, clock, settings):
    settings.JOB_HANDLERS = {"test": f"{__name__}.handler"}
    outcomes.clear()
    return job_enqueue("test")


def ring(job):
    job_run(job.pk)
    job.refresh_from_db()
    return job.state


def test_second_ring_does_not_run_a_job_again(job):
    outcomes.extend([None, RuntimeError()])
    assert ring(job) == ring(job) == "done"
    assert (job.attempts, job.progress) == (1, 100)


def test_job_of_a_dead_worker_is_taken_over_when_its_lease_ends(job, clock):
    outcomes.extend([SystemExit(), None])
    with pytest.raises(SystemExit):
        ring(job)
    assert ring(job) == "running"
    assert not due_jobs(timezone.now())

    clock.shift(LEASE)
    assert list(due_jobs(timezone.now())) == [job]
    assert ring(job) == "done"


def test_unexpected_errors_are_retried_then_reported_without_their_text(job, clock):
    outcomes.extend([ValueError("someone's grade")] * MAX_ATTEMPTS + [None])
    for _ in range(MAX_ATTEMPTS - 1):
        assert ring(job) == "queued"
        clock.shift(timedelta(minutes=1))
    assert ring(job) == "failed"
    assert "ValueError" in job.error
    assert "grade" not in job.error

    assert jobs_retry(Job.objects.all()) == 1
    assert ring(job) == "done"


def test_refusal_fails_at_once_with_its_message(job):
    outcomes.append(Refused("Too few rated reviews."))
    assert (ring(job), job.error) == ("failed", "Too few rated reviews.")


def test_outage_uses_up_no_attempts_until_it_has_lasted_for_hours(job, clock):
    outcomes.extend([StorageFailure(), OperationalError()] * 2 * MAX_ATTEMPTS)
    for _ in range(2 * MAX_ATTEMPTS):
        assert ring(job) == "queued"
        clock.shift(timedelta(minutes=1))
    clock.shift(OUTAGE_PATIENCE)
    for _ in range(MAX_ATTEMPTS):
        state = ring(job)
        clock.shift(timedelta(minutes=1))
    assert state == "failed"


@pytest.mark.parametrize(("error", "outcome"), [(OperationalError(), ("queued", 0)), (None, ("done", 1))])
def test_outcome_is_recorded_when_the_database_is_back(job, transactional_db, monkeypatch, error, outcome):
    """Left to its lease, the attempt would count, and four restarts of the database would withhold a good file."""
    refusals = [OperationalError()] * 3

    def down_after_the_handler(execute, *query):
        if not outcomes and refusals:
            raise refusals.pop()
        return execute(*query)

    monkeypatch.setattr(running, "RECONNECT_SECONDS", 0)
    outcomes.append(error)
    with connection.execute_wrapper(down_after_the_handler):
        job_run(job.pk)
    job.refresh_from_db()
    assert (job.state, job.attempts) == outcome


def test_each_queue_is_swept_from_itself_so_that_a_backlog_of_files_keeps_no_grading_waiting(db, monkeypatch, settings):
    rung = []
    monkeypatch.setattr(app, "send_task", lambda _, args, queue: rung.append((*args, queue)))
    cleaning, grading = job_enqueue("clean"), job_enqueue("grade")
    tasks.sweep_for_graders()
    assert rung == [(grading.pk, "grader")]
    tasks.sweep()
    assert rung[1:] == [(cleaning.pk, "worker")]
    assert settings.CELERY_BEAT_SCHEDULE["fairmark.jobs.tasks.sweep_for_graders"]["options"]["queue"] == "grader"


def test_queueing_does_not_wait_for_the_broker(db, monkeypatch, django_capture_on_commit_callbacks):
    queued, rung = threading.Event(), Future()

    def hang_and_fail(*_, **__):
        rung.done() or rung.set_result(queued.wait(20))
        raise ConnectionError

    monkeypatch.setattr(app, "send_task", hang_and_fail)
    with django_capture_on_commit_callbacks(execute=True):
        job = job_enqueue("grade")
    queued.set()
    assert rung.result(30)
    assert list(due_jobs(timezone.now())) == [job]


def test_administrator_sees_what_is_wrong_and_retries_a_failed_job(job):
    outcomes.extend([Refused("Too few rated reviews."), None])
    ring(job)
    client, status = browser(make_user("Root Admin", is_admin=True)), reverse("admin:operations_pulse_changelist")
    shown = words(client.get(status))
    assert "No worker runs" in shown
    assert "Too few rated reviews. Try again" in shown
    assert "Queued again: 1." in words(client.post(status, {"job": [job.pk, "x"]}, follow=True))
    assert ring(job) == "done"
