"""The process that `isolation` starts. It reads a line of JSON and then a file, and answers in the same form."""

import json
import signal
import sys

from fairmark.cleaning.dispatch import clean
from fairmark.cleaning.limits import MAX_MEMORY_MEGABYTES, MAX_SECONDS, MEGABYTE
from fairmark.cleaning.names import Person
from fairmark.confined import confine


def main() -> None:
    signal.alarm(2 * MAX_SECONDS)  # ends it even if the worker that would have is gone
    confine(seconds=MAX_SECONDS, memory_bytes=MAX_MEMORY_MEGABYTES * MEGABYTE)
    name, authors = json.loads(sys.stdin.buffer.readline())
    cleaned = clean(sys.stdin.buffer.read(), name, [Person(*author) for author in authors])
    print(json.dumps([cleaned.content is not None, cleaned.warnings, cleaned.changes]), flush=True)
    sys.stdout.buffer.write(cleaned.content or b"")


if __name__ == "__main__":
    main()
