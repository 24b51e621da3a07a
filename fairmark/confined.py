"""Reading a file in a process of its own, so that a parser that crashes, hangs or swells takes nothing with it."""

import resource
import signal
import subprocess
import sys
from collections.abc import Sequence

_FILES_FAULT = {-signal.SIGXCPU, -signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGILL, -signal.SIGTRAP}


class TooHard(Exception):
    """The file crashed the process, or used up what it may."""

    def __init__(self, output: bytes) -> None:
        super().__init__()
        self.output = output  # what it had written by then


def command_for(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]


def output_of(command: Sequence[str], data: bytes, *, timeout: float) -> bytes:
    """Also raises `TimeoutExpired`, and `RuntimeError` if the file is not at fault, as when the server is stopped."""
    child = subprocess.run(command, input=data, capture_output=True, timeout=timeout, check=False)
    if child.returncode in _FILES_FAULT:
        raise TooHard(child.stdout)
    if child.returncode:
        raise RuntimeError(f"The process ended with {child.returncode}: {child.stderr[-2000:]!r}")
    return child.stdout


def confine(*, seconds: int, memory_bytes: int) -> None:
    """The child calls this before it reads anything. The seconds are the processor's."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _lower(resource.RLIMIT_CPU, seconds)
    if sys.platform == "linux":  # macOS refuses this limit
        _lower(resource.RLIMIT_DATA, memory_bytes)


def _lower(kind: int, most: int) -> None:
    """A limit that the whole site runs under may be lower already, and cannot be raised."""
    soft, hard = resource.getrlimit(kind)
    resource.setrlimit(kind, (most if soft == resource.RLIM_INFINITY else min(most, soft), hard))
