"""Files that are only read for names, and passed on unchanged."""

import html
import re

from fairmark.cleaning.kinds import WIDE_TEXT
from fairmark.cleaning.place import Place

_ENCODED = re.compile(r"base64,[A-Za-z0-9+/]+")  # spells any short name by chance
_TEX_ACCENT = re.compile(r"""\{\\["'`^~](\w)\}|\\["'`^~cv]\{(\w)\}|(?<=\w)\\["'`^~](\w)""")
_STRING = re.compile(rb"(?:[ -~]|[\xc3-\xd1][\x80-\xbf]){8,}")
_WIDE_STRING = re.compile(rb"(?:[ -~\xc0-\xff]\x00){6,}")
_ENCODINGS = ("utf-8", "cp1252", "cp1250", "cp1251", "gbk", "cp932", "cp949")
_MOST_BINARY_BYTES = 4_000_000  # at each end, which is where formats keep their properties


def read(data: bytes, place: Place) -> bytes:
    for text in _readings(data):
        text = html.unescape(_ENCODED.sub("", text))
        place.read(_TEX_ACCENT.sub(r"\1\2\3", text) if "\\begin" in text else text)
    return data


def read_binary(data: bytes, place: Place) -> bytes:
    ends = data[:_MOST_BINARY_BYTES] + data[_MOST_BINARY_BYTES:][-_MOST_BINARY_BYTES:]
    place.read(b"\n".join(_STRING.findall(ends)).decode(errors="replace"), is_prose=False)
    place.read("\n".join(run.decode("utf-16-le") for run in _WIDE_STRING.findall(ends)), is_prose=False)
    return data


def _readings(data: bytes) -> list[str]:
    try:
        return [data.decode("utf-16" if data.startswith(WIDE_TEXT) else "utf-8")]
    except UnicodeDecodeError:
        # A guess often fails on a source file with one accented name. A wrong reading finds nothing, so try each.
        return [data.decode(each, "replace") for each in _ENCODINGS]
