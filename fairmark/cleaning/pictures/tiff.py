"""A TIFF is written afresh from its pixels and the tags that say how to draw them."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from fairmark.cleaning.limits import require_few_pixels
from fairmark.cleaning.place import Uncleanable

_WIDTH, _HEIGHT, _SUB_PICTURES, _OLD_JPEG, _RAW = 256, 257, 330, 513, 50706
_PIXELS = {273: 279, 324: 325}  # where the strips or tiles are, and how long
_DRAWING = {
    *(254, 255, 256, 257, 258, 259, 262, 263, 266, 273, 274, 277, 278, 279, 280, 281, 282, 283, 284, 292, 293, 296),
    *(297, 301, 317, 318, 319, 320, 322, 323, 324, 325, 332, 338, 339, 340, 341, 347, 529, 530, 531, 532, 34675),
    *(33550, 33922, 34264, 34735, 34736, 34737, 42113),  # what a map is a map of
}
_TYPE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4}
_LONG = 4
_NUMBERS = {1: "B", 3: "H", _LONG: "I"}
_MOST_PAGES, _MOST_TAGS = 5000, 200


class Tag(NamedTuple):
    order: str
    type: int
    length: int
    value: bytes | memoryview

    def numbers(self, count: int | None = None) -> tuple[int, ...]:
        return struct.unpack_from(f"{self.order}{count or self.length}{_NUMBERS[self.type]}", self.value)


def directories(data: bytes) -> Iterator[dict[int, Tag]]:
    order, view = {b"II": "<", b"MM": ">"}[data[:2]], memoryview(data)
    (at,) = struct.unpack_from(f"{order}I", data, 4)
    for _ in range(_MOST_PAGES):
        tags, (count,) = {}, struct.unpack_from(f"{order}H", data, at)
        for entry in range(at + 2, at + 2 + 12 * min(count, _MOST_TAGS), 12):
            number, kind, length, offset = struct.unpack_from(f"{order}HHII", data, entry)
            span = length * _TYPE_BYTES.get(kind, 0)
            tags[number] = Tag(order, kind, length, view[offset if span > 4 else entry + 8 :][:span])
        yield tags
        (at,) = struct.unpack_from(f"{order}I", data, at + 2 + 12 * count)
        if not at:
            return
    raise ValueError("The TIFF does not end.")  # untranslated


def size(data: bytes) -> tuple[int, ...]:
    return _size(next(directories(data)))


def _size(tags: dict[int, Tag]) -> tuple[int, ...]:
    return tags[_WIDTH].numbers(1) + tags[_HEIGHT].numbers(1)


def clean(data: bytes) -> bytes:
    out, link = bytearray(data[:8]), 4

    def append(piece: bytes | memoryview) -> int:
        out.extend(bytes(len(out) % 2))
        out.extend(piece)
        if len(out) > 4 * len(data):
            raise ValueError("The TIFF's parts overlap.")  # untranslated
        return len(out) - len(piece)

    for tags in directories(data):
        if tags.keys() & {_SUB_PICTURES, _OLD_JPEG, _RAW}:
            raise Uncleanable
        require_few_pixels(*_size(tags))
        order, entries = tags[_WIDTH].order, b""
        for starts in tags.keys() & _PIXELS:
            pieces = zip(tags[starts].numbers(), tags[_PIXELS[starts]].numbers(), strict=True)
            moved = [append(data[start : start + length]) for start, length in pieces]
            tags[starts] = Tag(order, _LONG, len(moved), struct.pack(f"{order}{len(moved)}I", *moved))
        for number in sorted(tags.keys() & _DRAWING):
            _, kind, length, value = tags[number]
            held = struct.pack(f"{order}I", append(value)) if len(value) > 4 else bytes(value)
            entries += struct.pack(f"{order}HHI4s", number, kind, length, held)
        start = append(struct.pack(f"{order}H", len(entries) // 12) + entries + bytes(4))
        struct.pack_into(f"{order}I", out, link, start)
        link = len(out) - 4
    return bytes(out)
