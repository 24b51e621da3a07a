"""Word, Excel and PowerPoint files: which of a package's parts stay, and what they link to."""

import html
import posixpath
import re
from dataclasses import replace
from urllib.parse import unquote

from fairmark.cleaning.archives.members import Member, Sort, relative
from fairmark.cleaning.documents import markup
from fairmark.cleaning.documents.markup import Aliases, Element, elements
from fairmark.cleaning.documents.office_parts import scrub
from fairmark.cleaning.paths import without_folders
from fairmark.cleaning.place import Place

_TYPES = "[Content_Types].xml"
# By the last word of the relationship that leads to them.
_UNWANTED = {
    *("custom-properties", "customProperties", "thumbnail", "printerSettings", "attachedTemplate", "people"),
    *("changesInfo", "revisionInfo", "classificationlabels", "origin", "signature", "documenttasks"),
    *("mailMergeSource", "recipientData"),
}
_STRAYS = re.compile(r"\[trash\]/|_xmlsignatures/|docProps/(custom\.xml|thumbnail)", re.IGNORECASE)
_FONTS = (".odttf", ".fntdata")
_CELLS = re.compile(rb"(?<=<sheetData>).*(?=</sheetData>)", re.S)


def is_package(members: list[Member]) -> bool:
    return {_TYPES, "_rels/.rels"} <= {member.path for member in members}


def clean(members: list[Member], place: Place) -> list[Member]:
    parts = [member for member in members if member.sort is Sort.FILE]
    links = {part.path: markup.parse(part.content) for part in parts if part.path.endswith(".rels") and part.content}
    unwanted = {part.path.lower() for part in parts if _STRAYS.match(part.path)}
    cut = {_owner(path): _unlink(root, _owner(path), unwanted) for path, root in links.items()}
    aliases, kept = Aliases(), []
    for part in parts:
        if part.path.lower() in unwanted or _owner(part.path).lower() in unwanted:
            continue
        place.read(part.path, is_prose=False)
        if part.path in links:
            place.read(unquote("\n".join(links[part.path].xpath("*[@TargetMode='External']/@Target"))))
            content = markup.serialise(links[part.path])
        elif part.path == _TYPES:
            content = _types_without(part.content, unwanted)
        elif part.path.lower().endswith(".xml") and part.content:
            content = _clean_xml(part.content, cut.get(part.path, set()), aliases, place)
        elif part.path.endswith(_FONTS):
            content = part.content
        else:
            content = place.clean_inner(part.content, part.path) or b""  # other parts still point to it
        kept.append(replace(part, content=content))
    return kept


def _owner(path: str) -> str:
    """The part whose relationships are kept at this path."""
    return re.sub(r"_rels/([^/]*)\.rels$", r"\1", path)


def _unlink(root: Element, owner: str, unwanted: set[str]) -> set[str]:
    """Remove the links to unwanted parts, and add those parts to the set. Returns the links' ids."""
    cut = set()
    for link in elements(root, "Relationship"):
        target, is_external = link.get("Target", ""), link.get("TargetMode") == "External"
        if link.get("Type", "").rpartition("/")[2] in _UNWANTED:
            cut.add(link.get("Id"))
            markup.remove(link)
            if not is_external:
                unwanted.add(relative(posixpath.join(posixpath.dirname(owner), unquote(target))).lower())
        elif is_external:
            link.set("Target", without_folders(target))
    return cut


def _types_without(data: bytes, unwanted: set[str]) -> bytes:
    root = markup.parse(data)
    for entry in elements(root, "Override"):
        if relative(unquote(entry.get("PartName", ""))).lower() in unwanted:
            markup.remove(entry)
    return markup.serialise(root)


def _clean_xml(data: bytes, cut: set[str], aliases: Aliases, place: Place) -> bytes:
    # A sheet's cells hold no properties, and as a tree they would take twenty times their size.
    cells = _CELLS.search(data)
    root = markup.parse(data[: cells.start()] + b" " + data[cells.end() :] if cells else data)
    scrub(root, cut, aliases)
    markup.read(root, place)
    if not cells:
        return markup.serialise(root)
    text = re.sub(rb"<[^>]*>", b"", cells[0].replace(b"</c>", b" ").replace(b"</f>", b" "))
    place.read(html.unescape(text.decode(errors="replace")))
    return markup.serialise(root).replace(b"<sheetData> ", b"<sheetData>" + cells[0], 1)
