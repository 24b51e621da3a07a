"""Rendering in a child process: pdfium is not thread-safe, and a file can make any parser crash or run for ever."""

import io
import json
import subprocess
from collections.abc import Callable, Sequence
from threading import Semaphore

from fairmark.confined import TooHard, command_for, output_of
from fairmark.language import gettext as _
from fairmark.viewer.rendering import limits
from fairmark.viewer.rendering.types import Order

# For each web process. Half of its threads are always left for pages, however many files a class opens at once.
_admitted, _running = Semaphore(8), Semaphore(2)


class Busy(Exception):
    """Ask again shortly."""


def fulfil_apart(orders: Sequence[Order], read: Callable[[], bytes]) -> dict[Order, bytes]:
    """The first order is always answered. The others, and the sequels, are if the process gets that far."""
    command = command_for("fairmark.viewer.rendering", json.dumps(orders))
    if not _admitted.acquire(blocking=False):
        raise Busy
    try:
        with _running:
            return _answers(output_of(command, read(), timeout=4 * limits.MAX_SECONDS))
    except TooHard as end:
        return _answers(end.output) or {orders[0]: orders[0].refusal(_("This file is too intricate to show here."))}
    except subprocess.TimeoutExpired as error:  # it had not used up its share of the processor
        raise Busy from error
    finally:
        _admitted.release()


def _answers(output: bytes) -> dict[Order, bytes]:
    """Without the last one, if it was cut short."""
    answers, stream = {}, io.BytesIO(output)
    while (line := stream.readline()).endswith(b"\n"):
        order, length = json.loads(line)
        if len(made := stream.read(length)) == length:
            answers[Order(*order)] = made
    return answers
