"""The files of LibreOffice and its kin."""

import re
from dataclasses import replace

from fairmark.cleaning.archives.members import Member
from fairmark.cleaning.documents import markup
from fairmark.cleaning.documents.markup import Aliases, Element, elements
from fairmark.cleaning.paths import is_local, names_a_file, without_folders
from fairmark.cleaning.place import Locked, Place

_MANIFEST = "META-INF/manifest.xml"
_UNWANTED = re.compile(r"(.*/)?(Thumbnails(/|$)|Versions(/|$)|VersionList\.xml|layout-cache)|META-INF/.*signatures")
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_FULL_PATH = "{urn:oasis:names:tc:opendocument:xmlns:manifest:1.0}full-path"
_LINK = "{http://www.w3.org/1999/xlink}href"
_PRIVATE_SETTINGS = re.compile(r"Printer(Name|Setup)|PrintFaxName|CurrentDatabase|.*TableURL")


def is_package(members: list[Member]) -> bool:
    kinds = [member.content for member in members if member.path == "mimetype"]
    return any(kind.startswith(b"application/vnd.oasis.opendocument") for kind in kinds)


def clean(members: list[Member], place: Place) -> list[Member]:
    if any(member.path == _MANIFEST and b":encryption-data" in member.content for member in members):
        raise Locked
    aliases, kept = Aliases(), []
    for member in members:
        if _UNWANTED.match(member.path):
            continue
        place.read(member.path, is_prose=False)
        if member.path.endswith(".xml") and member.content:
            root = markup.parse(member.content)
            _scrub(root, aliases)
            markup.read(root, place)
            content = markup.serialise(root)
        else:
            content = place.clean_inner(member.content, member.path) or b""  # other parts still point to it
        kept.append(replace(member, content=content))
    return kept


def _scrub(root: Element, aliases: Aliases) -> None:
    for properties in root.findall(f".//{_OFFICE}meta"):
        properties[:] = elements(properties, "generator")  # other programs lay a file out by it
    for holder in elements(root, "annotation", "change-info"):
        for creator in holder.findall("{*}creator"):
            signature, creator.text = f"{creator.text}:", aliases[creator.text or ""]
            for line in elements(holder, "p", "span"):
                if line.text == signature:  # of a note that began in Excel
                    line.text = f"{creator.text}:"
        for date in holder.findall("{*}date"):
            date.text = "1980-01-01T00:00:00"  # a tracked change must have one
        for detail in ("creator-initials", "sender-initials", "date-string"):
            for element in holder.findall(f"{{*}}{detail}"):
                markup.remove(element)
    for frame in elements(root, "frame"):
        for label in frame.findall("{*}title") + frame.findall("{*}desc"):
            if names_a_file(label.text or ""):
                markup.remove(label)
    for setting in elements(root, "config-item"):
        if any(map(_PRIVATE_SETTINGS.match, setting.attrib.values())):
            markup.remove(setting)
    for entry in elements(root, "file-entry"):
        if _UNWANTED.match(entry.get(_FULL_PATH, "")):
            markup.remove(entry)
    for element in root.findall(f".//*[@{_LINK}]"):
        if is_local(element.get(_LINK)):
            element.set(_LINK, f"../{without_folders(element.get(_LINK))}")  # beside the document
