import struct

from fairmark.cleaning.pictures import exif

_DRAWING = (b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP")
_HAS_EXIF, _HAS_XMP = 0x08, 0x04


def size(data: bytes) -> tuple[int, int]:
    if data[12:16] == b"VP8X":
        return int.from_bytes(data[24:27], "little") + 1, int.from_bytes(data[27:30], "little") + 1
    if data[12:16] == b"VP8L":
        bits = int.from_bytes(data[21:25], "little")
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", data, 26)
    return width & 0x3FFF, height & 0x3FFF


def clean(data: bytes) -> bytes:
    kept, orientation, at, end = bytearray(), b"", 12, 8 + int.from_bytes(data[4:8], "little")
    while at < end:
        name, length = struct.unpack_from("<4sI", data, at)
        following = at + 8 + length + length % 2
        if name in _DRAWING:
            kept += data[at:following]
        elif name == b"EXIF":
            orientation = exif.orientation_only(data[at + 8 : following])
        at = following
    if kept.startswith(b"VP8X"):
        kept[8] &= ~(_HAS_EXIF | _HAS_XMP)
        if orientation:
            kept[8] |= _HAS_EXIF
            kept += struct.pack("<4sI", b"EXIF", len(orientation)) + orientation
    return struct.pack("<4sI4s", b"RIFF", len(kept) + 4, b"WEBP") + kept
