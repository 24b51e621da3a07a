import struct
from contextlib import suppress

from fairmark.cleaning.pictures.tiff import directories

PREFIX = b"Exif\x00\x00"
_ORIENTATION = 274


def orientation_only(exif: bytes) -> bytes:
    """An Exif block that says only which way is up, or nothing if the picture is upright."""
    with suppress(ValueError, LookupError, struct.error):
        orientation = next(directories(exif.removeprefix(PREFIX)), {})[_ORIENTATION].numbers(1)[0]
        if 2 <= orientation <= 8:
            return struct.pack(">4sIHHHIHHI", b"MM\x00*", 8, 1, _ORIENTATION, 3, 1, orientation, 0, 0)
    return b""
