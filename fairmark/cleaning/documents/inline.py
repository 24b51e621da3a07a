"""Pictures that a text file carries in base64."""

import base64
import re

from fairmark.cleaning import text
from fairmark.cleaning.place import Place
from fairmark.language import gettext as _

_ADDRESS = re.compile(r"(data:image/[\w+.-]+;base64,)([A-Za-z0-9+/\r\n ]++={0,2})(?=[\"')>&]|\s*\Z)")
_PAGES = (".html", ".htm", ".xhtml", ".md", ".markdown", ".rmd", ".qmd")  # a program may hold a picture in pieces


def clean(data: bytes, place: Place) -> bytes:
    if (place.path or place.report.name).lower().endswith(_PAGES):
        data = clean_addresses(data.decode("latin-1"), place).encode("latin-1")  # any byte comes back as it was
    return text.read(data, place)


def clean_encoded(encoded: str, place: Place) -> str:
    try:
        data = base64.b64decode(encoded + "==")
    except ValueError:  # not a picture after all, but perhaps the code that writes one
        return encoded
    cleaned = place.clean_inner(data, _("a picture")) or b""
    return encoded if cleaned == data else base64.b64encode(cleaned).decode()


def clean_addresses(page: str, place: Place) -> str:
    return _ADDRESS.sub(lambda found: found[1] + clean_encoded(found[2], place), page)


def without_addresses(page: str) -> str:
    return _ADDRESS.sub("", page)
