import os
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import connection
from django.utils import timezone

from fairmark.config import scheduler, worker
from fairmark.jobs.models import Job
from fairmark.jobs.running import LEASE, MAX_ATTEMPTS, RETRY_DELAY
from fairmark.jobs.services import due_jobs
from fairmark.operations.caches import caches_tidy
from fairmark.operations.metrics import metrics_text
from fairmark.operations.pulses import LIFE, own_set_up, pulses_beat
from fairmark.operations.readiness import readiness
from fairmark.operations.request_counts import DIRECTORY_VARIABLE, RequestCounter
from fairmark.operations.tasks import alone

swept = []


def sweep_while_another_is_sent():
    def second_scheduler():
        alone(f"{__name__}.sweep_while_another_is_sent")
        connection.close()

    swept.append(True)
    if len(swept) == 1:
        with ThreadPoolExecutor() as pool:
            pool.submit(second_scheduler).result()


def test_sweep_never_runs_beside_itself(db):
    for count in (1, 2):
        alone(f"{__name__}.sweep_while_another_is_sent")
        assert len(swept) == count


def test_every_scheduled_sweep_runs(db, settings):
    for entry in settings.CELERY_BEAT_SCHEDULE.values():
        alone(*entry["args"])
    assert readiness(timezone.now())["sweeps"]


def test_scheduler_sends_every_sweep_at_start_and_ignores_a_clock_set_back(settings, clock, monkeypatch):
    def tick_at(monotonic_seconds):
        sent_names = set()
        monkeypatch.setattr(scheduler, "time", SimpleNamespace(monotonic=lambda: monotonic_seconds))
        monkeypatch.setattr(beat, "apply_entry", lambda entry, producer: sent_names.add(entry.name))
        return beat.tick(), sent_names

    beat, schedule = scheduler.MonotonicScheduler(worker.app), settings.CELERY_BEAT_SCHEDULE
    assert tick_at(0) == (10, schedule.keys())
    clock.shift(-86400)
    assert tick_at(9) == (1, set())
    assert tick_at(10) == (10, {name for name, entry in schedule.items() if entry["schedule"] == 10})


@pytest.mark.parametrize(("state", "delay"), [("running", LEASE), ("queued", RETRY_DELAY * MAX_ATTEMPTS)])
def test_clock_set_back_does_not_postpone_a_job(db, clock, state, delay):
    job = Job.objects.create(kind="grade", state=state, due_at=timezone.now() + delay)
    assert not due_jobs(timezone.now())
    clock.shift(-3600)
    assert list(due_jobs(timezone.now())) == [job]


def test_heartbeat_from_the_future_does_not_count(db, clock):
    pulses_beat(["worker"], now=timezone.now())
    assert readiness(timezone.now() - timedelta(seconds=2))["worker"]
    assert not readiness(timezone.now() - timedelta(minutes=1))["worker"]


def test_request_metrics_add_up_processes_and_recover_from_a_failed_write(db, tmp_path, monkeypatch):
    directory = tmp_path / "counts"
    monkeypatch.setenv(DIRECTORY_VARIABLE, str(directory))
    first, second = RequestCounter(directory), RequestCounter(directory)
    first.count_request("health", 200, 0.01)
    first.count_request("home", 200, 0.25)
    directory.mkdir()
    first.count_request("home", 200, 0.5)
    second.count_request("home", 200, 20)
    second.count_request("home", 503, 1)
    assert set(metrics_text(timezone.now()).decode().splitlines()) >= {
        'fairmark_requests_total{route="home",status="200"} 3.0',
        'fairmark_request_seconds_bucket{le="0.3",route="home"} 1.0',
        'fairmark_request_seconds_bucket{le="1.0",route="home"} 3.0',
        'fairmark_request_seconds_count{route="home"} 4.0',
        'fairmark_request_seconds_sum{route="home"} 21.75',
    }


def test_silent_process_stops_counting(db, clock):
    pulses_beat(["worker"], now=timezone.now())
    assert readiness(timezone.now())["worker"]
    assert not readiness(timezone.now() + LIFE)["worker"]


def test_host_with_a_folder_of_its_own_is_noticed(db, settings, tmp_path):
    def start(role, folder):
        settings.MEDIA_ROOT = tmp_path / folder
        own_set_up()  # makes the mark
        pulses_beat([role], set_up=own_set_up(), now=timezone.now())
        return readiness(timezone.now())["hosts"]

    assert [start("web", "shared"), start("worker", "shared"), start("grader", "unmounted")] == [True, True, False]


def test_metrics_tell_faults_from_refusals_and_time_the_queue(db, clock):
    Job.objects.bulk_create(Job(kind="grade", state="failed", attempts=count) for count in (1, 1, MAX_ATTEMPTS))
    Job.objects.create(kind="clean")
    clock.shift(90)
    assert set(metrics_text(timezone.now()).decode().splitlines()) >= {
        'fairmark_jobs{state="failed"} 1.0',
        'fairmark_jobs{state="refused"} 2.0',
        'fairmark_job_wait_seconds{kind="clean"} 90.0',
    }


def test_erasure_elsewhere_removes_this_hosts_tuned_model(make_cohort, settings, tmp_path):
    settings.DATA_DIR, cohort, now = tmp_path, make_cohort(1), timezone.now()
    folder = tmp_path / "models" / str(cohort.course.pk)
    for name, seconds in (("before", -60), ("after", 60)):
        (folder / name).mkdir(parents=True)
        os.utime(folder / name, (0, now.timestamp() + seconds))
    cohort.course.enrolments.filter(role="student").update(erased_at=now)
    caches_tidy(now=now)
    assert [model.name for model in folder.iterdir()] == ["after"]
