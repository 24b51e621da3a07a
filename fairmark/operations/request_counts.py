"""Request counts that the web processes of a host share, as one file of fixed-size records for each process.

prometheus_client's multiprocess mode maps its files into memory, where a full disk raises SIGBUS.
"""

import os
import struct
import threading
import uuid
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

DIRECTORY_VARIABLE = "_FAIRMARK_METRICS_DIR"  # `fairmark serve` sets it for its children
BUCKET_BOUNDS = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, float("inf"))
# 256 bytes, so that no record spans two disk blocks and a full disk cannot truncate one.
_RECORD = struct.Struct(f"=184sQd{len(BUCKET_BOUNDS)}Q")


class RouteCounts(NamedTuple):
    route: str
    status: int
    total_seconds: float
    bucket_counts: list[int]  # not cumulative


class RequestCounter:
    """Counts in memory, and copies each changed record to its file. The next write replaces one that failed."""

    def __init__(self, directory: Path) -> None:
        self._path = directory / uuid.uuid4().hex
        self._descriptor: int | None = None
        self._records: dict[tuple[str, int], tuple[int, float, list[int]]] = {}
        self._lock = threading.Lock()

    def count_request(self, route: str, status: int, seconds: float) -> None:
        with self._lock:
            new_record = (len(self._records), 0.0, [0] * len(BUCKET_BOUNDS))
            index, total_seconds, bucket_counts = self._records.get((route, status), new_record)
            bucket_counts[bisect_left(BUCKET_BOUNDS, seconds)] += 1
            self._records[route, status] = index, total_seconds + seconds, bucket_counts
            record = _RECORD.pack(route.encode(), status, total_seconds + seconds, *bucket_counts)
            with suppress(OSError):
                if self._descriptor is None:
                    self._descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
                os.pwrite(self._descriptor, record, index * _RECORD.size)


def get_counts_directory() -> Path | None:
    directory = os.environ.get(DIRECTORY_VARIABLE)
    return Path(directory) if directory else None


def read_counts(directory: Path) -> Iterator[RouteCounts]:
    for path in directory.iterdir():
        for route, status, total_seconds, *bucket_counts in _RECORD.iter_unpack(path.read_bytes()):
            if status:  # a failed write leaves zeros
                yield RouteCounts(route.rstrip(b"\0").decode(), status, total_seconds, bucket_counts)
