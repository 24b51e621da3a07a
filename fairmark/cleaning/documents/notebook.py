"""Jupyter notebooks. Colab, for one, signs every cell that is run with the name of who ran it."""

import json
from typing import Any

from fairmark.cleaning import text
from fairmark.cleaning.documents import inline
from fairmark.cleaning.place import Place

_OF_NOTEBOOK = {"kernelspec", "language_info", "widgets"}
_OF_CELL = {"tags", "collapsed", "scrolled", "jupyter", "slideshow", "format", "raw_mimetype", "editable", "deletable"}
_ENCODED = {"image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"}


def clean(data: bytes, place: Place) -> bytes:
    try:
        notebook = json.loads(data)
        for holder, wanted in [(notebook, _OF_NOTEBOOK), *((cell, _OF_CELL) for cell in notebook["cells"])]:
            holder["metadata"] = {key: value for key, value in holder.get("metadata", {}).items() if key in wanted}
    except ValueError, KeyError, TypeError, AttributeError:  # not a notebook that Jupyter would open
        return text.read(data, place)
    words: list[str] = []
    notebook = _cleaned(notebook, "", words, place)
    place.read("\n".join(words))
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _cleaned(value: Any, key: str, words: list[str], place: Place) -> Any:
    """The value with its pictures cleaned. Its text is added to `words`. Code stays as it is."""
    if isinstance(value, dict):
        code = value.get("source") if value.get("cell_type") == "code" else None
        words.append(inline.without_addresses("".join(code or "")))
        return {name: each if each is code else _cleaned(each, name, words, place) for name, each in value.items()}
    if key in _ENCODED and isinstance(value, str | list):
        return inline.clean_encoded("".join(value), place)
    if isinstance(value, list):
        return [_cleaned(each, key, words, place) for each in value]
    if isinstance(value, str):
        words.append(inline.without_addresses(value))
        return inline.clean_addresses(value, place)
    return value
