"""Whether each part of the site works."""

import logging
import uuid
from collections.abc import Callable
from datetime import datetime

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Count
from django.utils.translation import gettext_lazy as _

from fairmark.jobs.celery import app
from fairmark.operations.models import Pulse, Role
from fairmark.operations.pulses import SWEEPS, live_pulses

ADVICE = {
    "database": _("The database does not answer."),
    "storage": _("Files cannot be written, so nobody can upload. Check that their disk is mounted and has space."),
    "broker": _("The broker does not answer. Jobs wait for it, and none is lost."),
    "worker": _("No worker runs, so no mail is sent and no file is cleaned."),
    "grader": _("No grader runs, so no grades are computed."),
    "scheduler": _("No scheduler runs, so nothing happens at deadlines and no job is tried again."),
    "sweeps": _("The scheduler's messages do not reach a worker, or the workers are far behind."),
    "hosts": _("The hosts do not all have the same secret key and the same folder or bucket of files."),
}

logger = logging.getLogger(__name__)


def readiness(now: datetime) -> dict[str, bool]:
    found = dict.fromkeys(ADVICE, False)
    found |= {"database": database_answers(), "storage": _works(_use_storage), "broker": _works(_reach_broker)}
    if found["database"]:
        alive = set(live_pulses(now).values_list("role", flat=True))
        found |= {str(role): role in alive for role in (Role.WORKER, Role.GRADER, Role.SCHEDULER, SWEEPS)}
        found["hosts"] = hosts_agree(now)
    return found


def database_answers() -> bool:
    return _works(Pulse.objects.exists)


def hosts_agree(now: datetime) -> bool:
    return bool(live_pulses(now).exclude(set_up="").aggregate(kinds=Count("set_up", distinct=True))["kinds"] <= 1)


def _works(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except Exception:
        logger.warning("A readiness check failed", exc_info=True)
        return False
    return True


def _use_storage() -> None:
    default_storage.delete(default_storage.save(f"probe-{uuid.uuid4().hex}", ContentFile(b"probe")))


def _reach_broker() -> None:
    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
