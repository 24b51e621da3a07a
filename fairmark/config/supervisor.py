"""Running the roles of a site as children of one process."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

import click

from fairmark.config.roles import WEB_MODULE

STOP_SECONDS = 8
QUICK_DEATH_SECONDS = 5
MAX_QUICK_DEATHS = 3
_PR_SET_PDEATHSIG = 1
# Looked up now: between a fork and an exec, a lock that another thread held is never released.
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None

logger = logging.getLogger(__name__)


class Child:
    def __init__(self, name: str, launch: Callable[[], subprocess.Popen[bytes]]) -> None:
        self.name, self.launch, self.quick_deaths = name, launch, 0
        self.start()

    def start(self) -> None:
        self.process, self.started = self.launch(), time.monotonic()

    def revive(self) -> None:
        """Start it again if it has died, unless it is clear that it cannot run."""
        if self.process.poll() is None:
            return
        self.send(signal.SIGKILL)  # whatever it had started itself
        # Being killed, as for want of memory, does not show that it cannot run, and must not stop the whole site.
        gave_up = self.process.returncode >= 0 and time.monotonic() - self.started < QUICK_DEATH_SECONDS
        self.quick_deaths = self.quick_deaths + 1 if gave_up else 0
        if self.quick_deaths >= MAX_QUICK_DEATHS:
            raise click.ClickException(f"The {self.name} process stops as soon as it starts. Its messages are above.")
        logger.warning("The %s process stopped. Starting it again.", self.name)
        self.start()

    def send(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)


def supervise(
    commands: Mapping[str, list[str]], *, sockets: Collection[int], folder: Path, environment: Mapping[str, str]
) -> None:
    """Keep the children running until a signal to stop arrives, then stop them all."""
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if number is not signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # nohup ignores it
            signal.signal(number, lambda *_: stopping.set())

    def launcher(arguments: list[str]) -> Callable[[], subprocess.Popen[bytes]]:
        return lambda: subprocess.Popen(
            [sys.executable, "-m", *arguments],
            cwd=folder,
            env={**os.environ, **environment},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            pass_fds=sockets if arguments[0] == WEB_MODULE else [],
            start_new_session=True,  # Ctrl-C then reaches this process alone, which stops the others in order
            preexec_fn=_stop_with_parent,
        )

    children = [Child(name, launcher(arguments)) for name, arguments in commands.items()]
    try:
        while not stopping.is_set():
            for child in children:
                child.revive()
            time.sleep(0.2)
    finally:
        _stop(children)


def _stop(children: list[Child]) -> None:
    for child in children:
        child.process.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(max(0, deadline - time.monotonic()))
        child.send(signal.SIGKILL)  # a job that is cut short runs again after the next start
        child.process.wait()


def _stop_with_parent() -> None:
    """On Linux, not even `kill -9` of the parent leaves children behind."""
    if _prctl:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
