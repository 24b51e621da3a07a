import io
import struct

import pytest
from PIL import Image, ImageCms, ImageOps, ImageSequence, PngImagePlugin

from fairmark.cleaning.inspection import inspect
from fairmark.cleaning.limits import TooLarge
from tests.engine.made_files import NAME, anonymous_copy, cleaned, photo, zipped

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
MOVING = {"save_all": True, "append_images": [Image.new("RGB", (48, 32), "red")], "loop": 0, "duration": 70}
TEXT = PngImagePlugin.PngInfo()
TEXT.add_text("Author", NAME)


def shown(data):
    picture = Image.open(io.BytesIO(data))
    frames = [ImageOps.exif_transpose(frame).convert("RGB") for frame in ImageSequence.Iterator(picture)]
    return (
        [(frame.size, frame.tobytes()) for frame in frames],
        picture.info.get("icc_profile"),
        picture.info.get("loop"),
    )


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("JPEG", {"icc_profile": PROFILE}),
        ("JPEG", {"progressive": True, "restart_marker_blocks": 1}),
        ("PNG", {"icc_profile": PROFILE, "pnginfo": TEXT}),
        ("PNG", MOVING),
        ("GIF", MOVING),
        ("WEBP", {"icc_profile": PROFILE}),
        ("WEBP", MOVING),
        ("TIFF", {"icc_profile": PROFILE}),
        ("TIFF", {"compression": "tiff_lzw", **MOVING}),
        ("AVIF", {}),  # in the container that HEIC has
    ],
)
def test_picture_keeps_every_pixel_its_colours_and_which_way_is_up(kind, options):
    original = photo(kind, **options)
    assert shown(anonymous_copy(original + b"and after the end, Okoro")) == shown(original)


def test_second_picture_in_a_phone_photo_is_left_out():
    assert anonymous_copy(photo() + photo()) == anonymous_copy(photo())


def test_tiff_whose_pages_go_round_in_a_circle_is_withheld():
    tiff = bytearray(photo("TIFF"))
    (start,) = struct.unpack_from("<I", tiff, 4)
    struct.pack_into("<I", tiff, start + 2 + 12 * tiff[start], start)
    assert cleaned(bytes(tiff)).content is None


@pytest.mark.parametrize(
    ("kind", "size", "huge"),
    [
        ("PNG", struct.pack(">II", 48, 32), struct.pack(">II", 20_000, 20_000)),
        ("JPEG", struct.pack(">HH", 32, 48), struct.pack(">HH", 20_000, 20_000)),
        ("GIF", struct.pack("<HH", 48, 32), struct.pack("<HH", 20_000, 20_000)),
        ("AVIF", struct.pack(">II", 48, 32), struct.pack(">II", 20_000, 20_000)),
    ],
)
def test_too_many_pixels_are_refused_from_the_header(kind, size, huge):
    bomb = photo(kind).replace(size, huge, 1)
    for data in (bomb, zipped({"a.png": bomb})):
        with pytest.raises(TooLarge) as excess:
            inspect(data)
        assert "“a” has a picture of 20,000 × 20,000 pixels" in excess.value.said_of("a")
        assert cleaned(data).content is None
