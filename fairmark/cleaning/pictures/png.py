import struct
import zlib

from fairmark.cleaning.pictures import exif

_DRAWING = b"IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB sBIT bKGD pHYs cICP mDCV cLLI acTL fcTL fdAT CgBI".split()


def size(data: bytes) -> tuple[int, ...]:
    return struct.unpack_from(">II", data, data.index(b"IHDR", 0, 64) + 4)


def clean(data: bytes) -> bytes:
    kept, at, name = bytearray(data[:8]), 8, b""
    while name != b"IEND" and at != len(data):  # viewers do without the closing chunk
        length, name = struct.unpack_from(">I4s", data, at)
        body = data[at + 8 : at + 8 + length]
        if name in _DRAWING:
            kept += data[at : at + length + 12]
        elif name == b"iCCP":
            kept += _chunk(name, b"ICC Profile" + body[body.index(0) :])  # its own name may be its owner's
        elif name == b"eXIf" and (orientation := exif.orientation_only(body)):
            kept += _chunk(name, orientation)
        at += length + 12
    return bytes(kept)


def _chunk(name: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)
