"""Rich text, as TextEdit and WordPad save it. It keeps each of its details in a group between braces."""

import re
from collections.abc import Iterator

from fairmark.cleaning.place import Place, Uncleanable
from fairmark.language import gettext as _

_UNWANTED = "info|userprops|template|docvar|datastore|filetbl|mailmerge|protusertbl|atnid|atndate"
_OPENING = re.compile(rf"\\[\\{{}}]|\{{\s*(?:\\\*\s*)?\\({_UNWANTED}|revtbl|atnauthor)(?![a-z])")
_BRACE = re.compile(r"\\[\\{}]|[{}]")
_PICTURE = re.compile(r"(?<=[\s}])(?:ffd8ff|89504e47)[\da-f\r\n]++(?=\s*\})", re.IGNORECASE)
_OPAQUE = re.compile(r"(?<!\\)\\(bin\d|objdata\b)")  # raw bytes, and other programs' files
_CONTROL = re.compile(r"\\u(-?\d+) ?(?:\\'\w\w|\?)?|\\'([\da-f]{2})|\\([a-z]+)-?\d* ?|[{}\r\n]", re.IGNORECASE)
_GAPS = {"par", "line", "tab", "cell", "row", "page", "sect"}


def clean(data: bytes, place: Place) -> bytes:
    text = data.decode("latin-1")  # any byte comes back as it was
    if _OPAQUE.search(text):
        raise Uncleanable
    text = "".join(_without_details(text))
    place.read(_CONTROL.sub(_shown, _PICTURE.sub("", text)))
    return _PICTURE.sub(lambda found: _clean_picture(found[0], place), text).encode("latin-1")


def _without_details(text: str) -> Iterator[str]:
    done = 0
    for group in _OPENING.finditer(text):
        if group[1] and group.start() >= done:
            yield text[done : group.start()]
            done = _end_of_group(text, group.end())
            if group[1] == "revtbl":  # tracked changes refer to its entries by number
                yield group[0] + "{Author;}" * text.count(";", group.end(), done) + "}"
            elif group[1] == "atnauthor":
                yield group[0] + " Author}"
    yield text[done:]


def _end_of_group(text: str, inside: int) -> int:
    depth = 1
    for brace in _BRACE.finditer(text, inside):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return brace.end()
    raise ValueError("The group does not end.")  # untranslated


def _clean_picture(digits: str, place: Place) -> str:
    return (place.clean_inner(bytes.fromhex("".join(digits.split())), _("a picture")) or b"").hex()


def _shown(control: re.Match[str]) -> str:
    number, byte, word = control.groups()
    if number:
        return chr(int(number) % 65536)
    return bytes.fromhex(byte).decode("cp1252", "replace") if byte else " " * (word in _GAPS)
