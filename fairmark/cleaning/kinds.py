"""Telling what a file is from its content, whatever it is called."""

import codecs
import re
from enum import Enum, auto

WIDE_TEXT = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Kind(Enum):
    PDF = auto()
    ZIP = auto()  # also Office and OpenDocument files
    TAR = auto()
    COMPRESSED = auto()
    JPEG = auto()
    PNG = auto()
    GIF = auto()
    WEBP = auto()
    TIFF = auto()
    HEIF = auto()
    BMP = auto()
    SVG = auto()
    NOTEBOOK = auto()
    RTF = auto()
    TEXT = auto()
    BARE = auto()  # fonts, drawings, arrays, icons and Java classes, which have no place for an author's details
    OTHER = auto()


_OPENINGS = {
    Kind.TAR: rb".{257}ustar(\x0000|  \x00)",
    Kind.ZIP: rb"PK(\x03\x04|\x05\x06|\x07\x08)",
    Kind.PDF: rb"(\xef\xbb\xbf)?\s*%PDF-",
    Kind.COMPRESSED: rb"\x1f\x8b\x08|BZh\d1AY&SY|\xfd7zXZ\x00",
    Kind.JPEG: rb"\xff\xd8\xff",
    Kind.PNG: rb"\x89PNG\r\n\x1a\n",
    Kind.GIF: rb"GIF8[79]a.{0,900}?\x00",
    Kind.WEBP: rb"RIFF....WEBP",
    Kind.TIFF: rb"II\*\x00|MM\x00\*",
    Kind.HEIF: rb"\x00...ftyp(hei[cxms]|mif1|avif)",
    Kind.BMP: rb"BM....\x00{4}....[\x28\x34\x38\x6c\x7c]\x00{3}",
    Kind.BARE: rb"\x01\x00{3}.{36} EMF|\xd7\xcd\xc6\x9a|VCLMTF|wOF[F2]|OTTO\x00|\x00\x01\x00{3}.\x00|\x93NUMPY"
    rb"|\x00\x00\x01\x00[\x01-\x20]\x00|\xca\xfe\xba\xbe..\x00[\x2d-\x7f]",
    Kind.RTF: rb"\{\\rtf",
    Kind.OTHER: rb"%!PS",  # text, but with properties that no reader shows
}
_SVG = re.compile(rb"(\xef\xbb\xbf)?(?>\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(\[.*?\])?\s*>)*+<(\w+:)?svg\s", re.S)


def kind_of(data: bytes) -> Kind:
    head = data[:4096]
    for kind, opening in _OPENINGS.items():
        if re.match(opening, head, re.S):
            return kind
    # Readers accept a PDF after some stray bytes, but a program that only mentions one is text.
    if b"%PDF-" in head[:1024] and re.search(rb"startxref\s+\d+\s+%%EOF\s*$", data[-100:]):
        return Kind.PDF
    if not is_text(data):
        return Kind.OTHER
    if _SVG.match(head):
        return Kind.SVG
    is_notebook = head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{") and b'"nbformat"' in data
    return Kind.NOTEBOOK if is_notebook else Kind.TEXT


def is_text(data: bytes) -> bool:
    return data.startswith(WIDE_TEXT) or b"\x00" not in data
