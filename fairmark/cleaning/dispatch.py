"""Cleaning a file of any kind."""

from collections.abc import Sequence
from importlib import import_module

from fairmark.cleaning import text
from fairmark.cleaning.kinds import Kind, kind_of
from fairmark.cleaning.limits import TooLarge
from fairmark.cleaning.names import Names, Person
from fairmark.cleaning.outcome import Cleaned, damaged, too_hard, withheld
from fairmark.cleaning.pictures import PICTURES
from fairmark.cleaning.place import Locked, Place, Uncleanable
from fairmark.cleaning.report import Report

# Each has `clean(data, place)`. Only the one that is needed is imported: that takes longer than most cleaning does.
_MODULES = {
    Kind.PDF: "documents.pdf",
    Kind.ZIP: "documents.packages",
    Kind.TAR: "archives.tars",
    Kind.COMPRESSED: "archives.compressed",
    Kind.SVG: "documents.svg",
    Kind.NOTEBOOK: "documents.notebook",
    Kind.RTF: "documents.rtf",
    Kind.TEXT: "documents.inline",
}
_LOCKED_BY_OFFICE = "EncryptedPackage".encode("utf-16-le")


def clean(data: bytes, name: str, authors: Sequence[Person]) -> Cleaned:
    report = Report(name, Names(authors))
    try:
        content = _clean_any(data, Place(report, _clean_any))
    except TooLarge as excess:
        return withheld(excess.said_of(name))
    except MemoryError:
        return too_hard(name)
    except ImportError:  # the fault of the installation, which must not be recorded as the file's
        raise
    except Exception:  # parsers fail in every way on damaged input
        return damaged(name)
    return Cleaned(content, report.warnings(), report.changes() if content != data else [])


def _clean_any(data: bytes, place: Place) -> bytes:
    try:
        return _clean_as(kind_of(data), data, place)
    except Locked:
        place.report.locked.append(place.path)
    except Uncleanable:
        place.report.uncleanable.append(place.path)
    return text.read_binary(data, place)


def _clean_as(kind: Kind, data: bytes, place: Place) -> bytes:
    if picture := PICTURES.get(kind):
        picture.require_small(data)
        return picture.clean(data)
    if kind in _MODULES:
        return bytes(import_module(f"fairmark.cleaning.{_MODULES[kind]}").clean(data, place))
    if kind is Kind.BARE:
        return text.read_binary(data, place)
    raise Locked if _LOCKED_BY_OFFICE in data else Uncleanable
