"""The command behind each role of `fairmark serve`, as arguments to `python -m`."""

import socket
from collections.abc import Iterable

from django.conf import settings

WEB_MODULE = "fairmark.config.web"
BACKLOG = 2048  # of the socket that the web processes share
_CELERY = ("celery", "--quiet", "--app", "fairmark.config.worker")


def build_commands(roles: Iterable[str], listener: socket.socket | None) -> dict[str, list[str]]:
    """One command for each child process, by its name in the log. `listener` is None without the web role."""
    commands = {}
    if listener:
        for number in range(1, settings.WEB_PROCESSES + 1):
            commands[f"web {number}"] = [WEB_MODULE, str(listener.fileno())]
    return commands | {role: _build_celery_command(role) for role in roles if role != "web"}


def _build_celery_command(role: str) -> list[str]:
    if role == "scheduler":
        return [*_CELERY, "beat", "--scheduler=fairmark.config.scheduler:MonotonicScheduler"]
    return [
        *(*_CELERY, "worker", f"--queues={role}", "--pool=threads", f"--concurrency={settings.JOB_THREADS[role]}"),
        *("--without-mingle", "--without-gossip", "--without-heartbeat"),
    ]
