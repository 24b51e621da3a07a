"""HEIC and AVIF. Items are found by their offsets, so those that describe the photo are blanked where they lie."""

import io
import struct
from collections.abc import Iterator
from math import prod

from fairmark.cleaning.pictures import exif
from fairmark.cleaning.pictures.boxes import Box, blank, boxes
from fairmark.cleaning.place import Uncleanable

_EMPTY_EXIF = b"MM\x00*\x00\x00\x00\x08" + bytes(6)
_EMPTY_XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>'
_IN_FILE, _IN_IDAT = 0, 1


def size(data: bytes) -> tuple[int, ...]:
    sizes = [box for box in _properties(data) if box.name == b"ispe"]
    return max((struct.unpack_from(">II", data, box.body + 4) for box in sizes), key=prod)


def clean(data: bytes) -> bytes:
    top, meta = list(boxes(data, 0, len(data))), _meta(data)
    if any(box.name == b"moov" for box in top):  # a film
        raise Uncleanable
    out = bytearray(data[: top[-1].end])
    for box in top:
        if box.name == b"mdat":
            out[box.body : box.end] = bytes(box.end - box.body)  # only what an item claims is put back
        elif box.name not in (b"ftyp", b"meta"):
            blank(out, box)
    for box in [*meta.values(), *_properties(data)]:
        if box.name in (b"udes", b"uuid", b"xml ", b"crtt", b"mdft"):
            blank(out, box)
    types = dict(_item_types(data, meta[b"iinf"]))
    for item, extents in _item_extents(data, meta):
        if any(end > len(out) for _, end in extents):
            raise ValueError("The picture is cut short.")  # untranslated
        content = io.BytesIO(_cleaned(types.get(item), b"".join(data[start:end] for start, end in extents)))
        for start, end in extents:
            out[start:end] = content.read(end - start)
    return bytes(out)


def _cleaned(kind: bytes | None, content: bytes) -> bytes:
    if kind == b"Exif":
        orientation = exif.orientation_only(content[4 + int.from_bytes(content[:4]) :])
        return (bytes(4) + (orientation or _EMPTY_EXIF)).ljust(len(content), b"\x00")
    if kind == b"mime":
        return _EMPTY_XMP.ljust(len(content))
    return bytes(len(content)) if kind in (b"uri ", None) else content


def _meta(data: bytes) -> dict[bytes, Box]:
    meta = {box.name: box for box in boxes(data, 0, len(data))}[b"meta"]
    return {box.name: box for box in boxes(data, meta.body + 4, meta.end)}


def _properties(data: bytes) -> Iterator[Box]:
    holder = _meta(data)[b"iprp"]
    for box in boxes(data, holder.body, holder.end):
        if box.name == b"ipco":
            yield from boxes(data, box.body, box.end)


def _item_types(data: bytes, listing: Box) -> Iterator[tuple[int, bytes]]:
    for entry in boxes(data, listing.body + (8 if data[listing.body] else 6), listing.end):
        yield struct.unpack_from({2: ">H2x4s", 3: ">I2x4s"}[data[entry.body]], data, entry.body + 4)


def _item_extents(data: bytes, meta: dict[bytes, Box]) -> Iterator[tuple[int, list[tuple[int, int]]]]:
    stream = io.BytesIO(data[meta[b"iloc"].body : meta[b"iloc"].end])

    def number(width: int) -> int:
        if len(digits := stream.read(width)) < width:
            raise ValueError("The list of items is cut short.")  # untranslated
        return int.from_bytes(digits)

    version = number(4) >> 24
    (offset_width, length_width), (base_width, index_width) = divmod(number(1), 16), divmod(number(1), 16)
    id_width = 4 if version == 2 else 2
    for _ in range(number(id_width)):
        item = number(id_width)
        method = number(2) & 15 if version else _IN_FILE
        number(2)  # which file holds it
        base = number(base_width) + (meta[b"idat"].body if method == _IN_IDAT else 0)
        extents = []
        for _ in range(number(2)):
            number(index_width if version else 0)
            start, length = base + number(offset_width), number(length_width)
            extents.append((start, start + length if length else len(data)))
        if method in (_IN_FILE, _IN_IDAT):  # any other points into another item
            yield item, extents
