"""Running something in a child process that the system ends if it takes too much memory or processor time."""

import multiprocessing
import resource
import sys
import traceback
from pathlib import Path

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on memory")


def capped(work, *, megabytes=300, seconds=5):
    """What `work` returns. The memory is on top of what the test holds already; the seconds are the processor's."""
    processes = multiprocessing.get_context("fork")
    receiver, sender = processes.Pipe(duplex=False)
    child = processes.Process(target=_child, args=(work, sender, megabytes, seconds))
    child.start()
    sender.close()
    try:
        failure, result = receiver.recv()
    except EOFError:
        child.join()
        pytest.fail(f"It was ended with {child.exitcode}, past {megabytes} MB or {seconds} seconds.")
    child.join()
    assert not failure, failure
    return result


def _child(work, sender, megabytes, seconds):
    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_AS, (held + megabytes * 1024**2,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
    try:
        sender.send((None, work()))
    except BaseException:  # a panic in a Rust library is no Exception
        sender.send((traceback.format_exc(), None))
