"""One file, usually a tar, under gzip, bzip2 or xz. A gzip header holds its name and time."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator

from fairmark.cleaning.limits import MEGABYTE, Budget
from fairmark.cleaning.place import Place

_GZIP = b"\x1f"
_METHODS: dict[bytes, tuple[Callable[[io.BytesIO], io.BufferedIOBase], Callable[[bytes], bytes]]] = {
    _GZIP: (lambda stream: gzip.GzipFile(fileobj=stream), lambda data: gzip.compress(data, 6, mtime=0)),
    b"B": (bz2.BZ2File, bz2.compress),
    b"\xfd": (lzma.LZMAFile, lambda data: lzma.compress(data, preset=1)),
}


def require_small(data: bytes, budget: Budget) -> None:
    """A gzip file ends with its size. If that is too large, make sure: the file may only have been cut short."""
    if data.startswith(_GZIP) and not budget.has_room_for(int.from_bytes(data[-4:], "little")):
        for _ in _pieces(data, budget):
            pass


def clean(data: bytes, place: Place) -> bytes:
    _, compress = _METHODS[data[:1]]
    return compress(place.cleaner(b"".join(_pieces(data, place.report.budget)), place.inside()))


def _pieces(data: bytes, budget: Budget) -> Iterator[bytes]:
    reader, _ = _METHODS[data[:1]]
    with reader(io.BytesIO(data)) as stream:
        while piece := stream.read(MEGABYTE):
            budget.spend(size=len(piece))
            yield piece
