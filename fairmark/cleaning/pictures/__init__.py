"""Pictures are cleaned without being decoded, so they lose no quality."""

import struct
from collections.abc import Callable
from typing import NamedTuple

from fairmark.cleaning.kinds import Kind
from fairmark.cleaning.limits import require_few_pixels
from fairmark.cleaning.pictures import gif, heif, jpeg, png, tiff, webp

FAULTS = (ValueError, LookupError, struct.error)  # what a damaged picture raises


class Picture(NamedTuple):
    size: Callable[[bytes], tuple[int, ...]]
    clean: Callable[[bytes], bytes]

    def require_small(self, data: bytes) -> None:
        require_few_pixels(*map(abs, self.size(data)))


PICTURES = {
    Kind.JPEG: Picture(jpeg.size, jpeg.clean),
    Kind.PNG: Picture(png.size, png.clean),
    Kind.GIF: Picture(gif.size, gif.clean),
    Kind.WEBP: Picture(webp.size, webp.clean),
    Kind.TIFF: Picture(tiff.size, tiff.clean),
    Kind.HEIF: Picture(heif.size, heif.clean),
    Kind.BMP: Picture(lambda data: struct.unpack_from("<ii", data, 18), bytes),  # it holds nothing but pixels
}
