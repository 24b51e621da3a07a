import struct

_FRAME, _EXTENSION, _END = b",", b"!", b";"
_DRAWING = (b"!\xf9", b"!\xff\x0bNETSCAPE2.0", b"!\xff\x0bANIMEXTS1.0", b"!\xff\x0bICCRGBG1012")  # timing, loop, colour


def size(data: bytes) -> tuple[int, ...]:
    return struct.unpack_from("<HH", data, 6)


def clean(data: bytes) -> bytes:
    at = 13 + _palette_bytes(data[10])
    kept = bytearray(data[:at])
    while (block := data[at : at + 1]) in (_FRAME, _EXTENSION):
        start = at
        at += 11 + _palette_bytes(data[at + 9]) if block == _FRAME else 2
        while data[at]:
            at += data[at] + 1
        at += 1
        if block == _FRAME or data.startswith(_DRAWING, start):
            kept += data[start:at]
    if block not in (_END, b""):
        raise ValueError("The GIF has an unknown block.")  # untranslated
    return bytes(kept) + _END


def _palette_bytes(flags: int) -> int:
    return 3 * 2 ** ((flags & 7) + 1) if flags & 0x80 else 0
