"""The Celery application for `celery -A fairmark.config.worker`, with every app's tasks."""

import os

from celery.signals import setup_logging

from fairmark.jobs.celery import app

os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks load every view, while the web server is trying to start
app.autodiscover_tasks()


@setup_logging.connect
def keep_djangos_logging(**_: object) -> None:
    """Celery leaves logging alone if this signal has a receiver."""
