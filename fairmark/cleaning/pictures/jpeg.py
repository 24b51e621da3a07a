import re
import struct
from collections.abc import Iterator

from fairmark.cleaning.pictures import exif

_START, _END, _SCAN, _COMMENT = 0xD8, 0xD9, 0xDA, 0xFE
_JFIF, _EXIF, _PROFILE, _ADOBE = 0xE0, 0xE1, 0xE2, 0xEE
_APPLICATIONS = range(0xE0, 0xF0)
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")  # not a stuffed byte, padding or a restart
_MOST_SEGMENTS = 10_000


def size(data: bytes) -> tuple[int, int]:
    for marker, body, _ in _segments(data):
        if marker in _FRAMES:
            height, width = struct.unpack_from(">HH", body, 1)
            return width, height
    raise ValueError("The JPEG has no frame.")  # untranslated


def clean(data: bytes) -> bytes:
    kept = [b"\xff\xd8"]
    for marker, body, scan in _segments(data):
        if body := _cleaned(marker, body):
            kept += [struct.pack(">BBH", 0xFF, marker, len(body) + 2), body, scan]
    return b"".join([*kept, b"\xff\xd9"])


def _cleaned(marker: int, body: bytes) -> bytes:
    if marker == _JFIF and body.startswith(b"JFIF\x00"):
        return body[:12] + bytes(2)  # without its thumbnail
    if marker == _EXIF and body.startswith(exif.PREFIX) and (orientation := exif.orientation_only(body)):
        return exif.PREFIX + orientation
    if marker == _PROFILE and body.startswith(b"ICC_PROFILE\x00"):
        return body
    if marker == _ADOBE and body.startswith(b"Adobe"):
        return body[:12]  # how the colours are coded
    return b"" if marker in _APPLICATIONS or marker == _COMMENT else body


def _segments(data: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each marker with its body and any scan. Phones put videos and more pictures after the end, where this stops."""
    found = _MARKER.search(data, 2)
    for _ in range(_MOST_SEGMENTS):
        if not found or (marker := found[0][1]) in (_START, _END):
            return
        end = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        body, found = data[found.end() + 2 : end], _MARKER.search(data, end)
        yield marker, body, data[end : found.start() if found else None] if marker == _SCAN else b""
    raise ValueError("The JPEG does not end.")  # untranslated
