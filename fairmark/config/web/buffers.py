"""Request bodies while they arrive, within limits that all requests of a process share."""

import errno
import io
import os
import tempfile
import threading
from collections.abc import Buffer
from contextlib import suppress

SPOOL_BYTES = 64 * 1024  # a smaller body stays in memory, and is never refused for lack of space


class Quota:
    """A thread-safe count of bytes in use."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes, self.used_bytes = max_bytes, 0
        self._lock = threading.RLock()  # reentrant, as the garbage collector may close a buffer at any allocation

    def add(self, byte_count: int) -> None:
        with self._lock:
            self.used_bytes += byte_count

    @property
    def free_bytes(self) -> int:
        return self.max_bytes - self.used_bytes


class BodyBuffer(io.RawIOBase):
    """Replaces waitress's `OverflowableBuffer`. The body is an unlinked temporary file followed by `_tail`.

    What the file cannot take stays in `_tail`, so that a form's text reaches Django even when the disk is full.
    """

    def __init__(self, *, disk_quota: Quota, memory_quota: Quota) -> None:
        self._disk_quota, self._memory_quota = disk_quota, memory_quota
        self._file: io.FileIO | None = None
        self._tail = bytearray()
        self._file_size = self._read_offset = 0

    def __len__(self) -> int:
        return self._file_size + len(self._tail)

    def append(self, data: bytes) -> None:
        """Raises `OSError` with ENOSPC when neither the file nor `memory_quota` has space for `data`."""
        self._tail += data
        self._memory_quota.add(len(data))
        if SPOOL_BYTES <= len(self._tail) <= self._disk_quota.free_bytes:
            with suppress(OSError):
                self._spool_tail()
        if len(self._tail) >= SPOOL_BYTES and self._memory_quota.free_bytes < 0:
            raise OSError(errno.ENOSPC, "No space to buffer the request body")

    def _spool_tail(self) -> None:
        self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        written = os.write(self._file.fileno(), self._tail)
        del self._tail[:written]
        self._file_size += written
        self._disk_quota.add(written)
        self._memory_quota.add(-written)

    def getfile(self) -> BodyBuffer:
        return self

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer, /) -> int:
        target = memoryview(buffer)
        data = b""
        if self._file and self._read_offset < self._file_size:
            data = os.pread(self._file.fileno(), len(target), self._read_offset)
        if (tail_offset := self._read_offset + len(data) - self._file_size) >= 0:
            data += self._tail[tail_offset : tail_offset + len(target) - len(data)]
        target[: len(data)] = data
        self._read_offset += len(data)
        return len(data)

    def close(self) -> None:
        file_size, tail, self._file_size, self._tail = self._file_size, self._tail, 0, bytearray()
        self._disk_quota.add(-file_size)
        self._memory_quota.add(-len(tail))
        if self._file:
            self._file.close()
        super().close()
