from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone
from django.utils.module_loading import import_string

from fairmark.jobs.celery import app
from fairmark.operations.locks import lock
from fairmark.operations.pulses import SWEEPS, pulses_beat


@app.task
def alone(sweep: str) -> None:
    """Run a sweep unless it is running already, as it may be when it is slow or there are two schedulers."""
    with lock(sweep, wait=False) as is_held:
        if is_held:
            import_string(sweep)()


def sessions_expire() -> None:
    SessionStore.clear_expired()


def sweep() -> None:
    pulses_beat([SWEEPS], now=timezone.now())
