"""Cleaning in a process of its own."""

import json
import subprocess
from collections.abc import Sequence

from fairmark.cleaning import limits
from fairmark.cleaning.kinds import Kind, kind_of
from fairmark.cleaning.names import Person
from fairmark.cleaning.outcome import Cleaned, too_hard
from fairmark.confined import TooHard, command_for, output_of

COMMAND = command_for("fairmark.cleaning.child")


def is_plain(data: bytes) -> bool:
    """Whether this is text that cleaning only searches for names. No parser reads it, so it needs no process."""
    return kind_of(data) is Kind.TEXT and b";base64," not in data


def clean_apart(data: bytes, name: str, authors: Sequence[Person]) -> Cleaned:
    """Raises only when the file is not at fault, as when the server is stopped, so that the job tries again."""
    request = json.dumps([name, authors]).encode() + b"\n" + data
    try:
        line, _, content = output_of(COMMAND, request, timeout=limits.MAX_SECONDS).partition(b"\n")
    except TooHard, subprocess.TimeoutExpired:
        return too_hard(name)
    has_content, warnings, changes = json.loads(line)
    return Cleaned(content if has_content else None, warnings, changes)
