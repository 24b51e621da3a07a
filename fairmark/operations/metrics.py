"""The site's figures, in Prometheus's format."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import accumulate
from pathlib import Path

from django.conf import settings
from django.db.models import Count, Min
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from fairmark.jobs.models import PENDING, Job
from fairmark.jobs.running import MAX_ATTEMPTS
from fairmark.jobs.services import due_jobs
from fairmark.mail.models import UNDELIVERED, Message
from fairmark.operations.models import Role
from fairmark.operations.pulses import live_pulses
from fairmark.operations.readiness import readiness
from fairmark.operations.request_counts import BUCKET_BOUNDS, RouteCounts, get_counts_directory, read_counts


class Figures(Collector):
    def __init__(self, now: datetime) -> None:
        self.now = now

    def collect(self) -> Iterator[Metric]:
        if directory := get_counts_directory():
            yield from _collect_request_metrics(directory)
        checks = readiness(self.now)
        yield _gauge("ready", "Whether a part of the site works.", "check", checks)
        if checks["database"]:
            yield from self._from_database()

    def _from_database(self) -> Iterator[Metric]:
        pulses = live_pulses(self.now)
        yield _gauge("processes", "Live processes.", "role", {r: pulses.filter(role=r).count() for r in Role.values})
        jobs = {state.value: Job.objects.filter(state=state).count() for state in PENDING}
        failed = Job.objects.filter(state=Job.State.FAILED)
        jobs["failed"] = failed.filter(attempts__gte=MAX_ATTEMPTS).count()
        jobs["refused"] = failed.filter(attempts__lt=MAX_ATTEMPTS).count()  # for a reason that its user was given
        yield _gauge("jobs", "Jobs that are not done.", "state", jobs)
        waits = dict.fromkeys(settings.JOB_HANDLERS, 0.0)
        for kind, since in due_jobs(self.now).values_list("kind").annotate(Min("due_at")):
            waits[kind] = max((self.now - since).total_seconds(), 0)
        yield _gauge("job_wait_seconds", "The longest that a job has been waiting for a worker.", "kind", waits)
        mail = {state.value: 0 for state in (Message.State.WAITING, *UNDELIVERED)}
        mail |= dict(Message.objects.filter(state__in=mail).values_list("state").annotate(Count("pk")))
        yield _gauge("mail", "Mail that has not gone out.", "state", mail)


def metrics_text(now: datetime) -> bytes:
    return generate_latest(Figures(now))


def _collect_request_metrics(directory: Path) -> Iterator[Metric]:
    totals: Counter[tuple[str, str]] = Counter()
    records_by_route: dict[str, list[RouteCounts]] = defaultdict(list)
    for record in read_counts(directory):
        totals[record.route, str(record.status)] += sum(record.bucket_counts)
        records_by_route[record.route].append(record)
    requests = CounterMetricFamily("fairmark_requests", "Requests answered.", labels=["route", "status"])
    for labels, total in totals.items():
        requests.add_metric(labels, total)
    yield requests
    durations = HistogramMetricFamily("fairmark_request_seconds", "Time to answer.", labels=["route"])
    for route, records in records_by_route.items():
        counts = accumulate(map(sum, zip(*(record.bucket_counts for record in records), strict=True)))
        buckets = list(zip(map(floatToGoString, BUCKET_BOUNDS), counts, strict=True))
        durations.add_metric([route], buckets, sum(record.total_seconds for record in records))
    yield durations


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"fairmark_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
