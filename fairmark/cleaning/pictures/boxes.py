"""The boxes that HEIC, AVIF and JPEG 2000 files are made of."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

_MOST_BOXES = 20_000


class Box(NamedTuple):
    name: bytes
    start: int
    body: int
    end: int


def boxes(data: bytes, at: int, end: int) -> Iterator[Box]:
    """Stops at whatever is not a box."""
    for _ in range(_MOST_BOXES):
        if at + 8 > end:
            return
        (length, name), body = struct.unpack_from(">I4s", data, at), at + 8
        if length == 1:
            length, body = int.from_bytes(data[body : body + 8]), body + 8
        following = at + length if length else end
        if not body <= following <= end:
            return
        yield Box(name, at, body, following)
        at = following


def blank(out: bytearray, box: Box) -> None:
    """Turn the box into free space, so that nothing after it moves."""
    out[box.start + 4 : box.start + 8] = b"free"
    out[box.body : box.end] = bytes(box.end - box.body)


def clean_jpeg_2000(data: bytes) -> bytes:
    out = bytearray(data)
    for box in boxes(data, 0, len(data)):
        if box.name in (b"xml ", b"uuid", b"uinf", b"jp2i"):
            blank(out, box)
    return bytes(out)
