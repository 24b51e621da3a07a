"""Bytes as text."""

from collections.abc import Sequence

from charset_normalizer import from_bytes

USUAL = ("utf_8", "utf_16", "utf_32", "cp1252")  # among all code pages, a few accents are too little to choose by


def text_and_encoding(data: bytes, encodings: Sequence[str] = USUAL, *, oddness: float) -> tuple[str, str] | None:
    """As UTF-8 whenever that reads it. The library's own favourite can be cp1252 for short UTF-8."""
    readings = from_bytes(data, cp_isolation=list(encodings), threshold=oddness)
    first = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    return None if first is None else (str(first), first.encoding)
