"""Pictures are drawn again at the size of a screen, so a browser never gets an uploaded byte."""

from functools import lru_cache
from io import BytesIO

from PIL import Image, ImageOps, WebPImagePlugin  # noqa: F401  # or Pillow loads all of its formats to find this one
lazy from pillow_heif import register_heif_opener

from fairmark.language import gettext as _
from fairmark.viewer.rendering import limits
from fairmark.viewer.rendering.types import Block, CannotShow, Rendering

LONGEST_SIDE = 2400
_FORMATS = ["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF"]

Image.MAX_IMAGE_PIXELS = None  # `_opened` has its own limit, and says what it is


def picture_rendering(content: bytes) -> Rendering:
    block = Block(1, 1, "picture", size=list(fitted(content).size), place=_("picture"))
    return Rendering([block], "picture", note=_what_is_left_out(_opened(content)))


@lru_cache(maxsize=1)  # a photo is measured and then drawn
def fitted(content: bytes) -> Image.Image:
    image = _opened(content)
    if image.mode.startswith("I"):  # 16 bits, which a plain conversion would clip to white
        image = image.convert("I").point(lambda value: value / 256)
    elif image.mode in ("P", "1"):
        image = image.convert("RGBA")  # a palette cannot be scaled smoothly
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return ImageOps.exif_transpose(image)


def webp(image: Image.Image) -> bytes:
    stream = BytesIO()
    # The next method takes twice as long, to save a fifth of the bytes.
    image.convert("RGBA" if image.has_transparency_data else "RGB").save(stream, "WEBP", quality=82, method=0)
    return stream.getvalue()


def _opened(content: bytes) -> Image.Image:
    formats = _FORMATS
    if content[4:8] == b"ftyp":
        register_heif_opener()
        formats = ["HEIF"]
    image = Image.open(BytesIO(content), formats=formats)
    if image.width * image.height > limits.MAX_PIXELS:
        raise CannotShow(_("This picture has more than %(most)s megapixels.") % {"most": limits.MAX_PIXELS // 10**6})
    return image


def _what_is_left_out(image: Image.Image) -> str:
    frames = getattr(image, "n_frames", 1)
    if frames > 1 and image.format == "TIFF":
        return _("This is the first of %(count)s pages. Download the file for the others.") % {"count": frames}
    if frames > 1 and image.format in ("GIF", "WEBP", "PNG"):
        return _("Download the file to see it move.")
    return ""
