"""What names people inside the XML of a Word, Excel or PowerPoint file."""

import re

from lxml import etree

from fairmark.cleaning.documents.markup import Aliases, Element, elements, local, remove
from fairmark.cleaning.paths import names_a_file

_PROPERTIES = re.compile(r"core-properties|extended-?properties|office/2006/metadata/properties", re.IGNORECASE)
_HARMLESS_PROPERTIES = {"Application", "AppVersion"}  # other programs lay a file out by them
_UNWANTED = ("attachedTemplate", "printerSettings", "mailMerge", "saveThroughXslt", "revisionPtr", "presenceInfo")
_PEOPLE = {"author", "userName", "refreshedBy", "ed"}
_PEOPLE_OF = {"cmAuthor": "name", "author": "name", "person": "displayName", "userInfo": "name", "scenario": "user"}
_STAND_INS = {"initials": "A", "userId": "Author", "providerId": "None"}
_PICTURE_LABELS = {"docPr", "cNvPr", "imagedata", "shape"}


def scrub(root: Element, cut: set[str], aliases: Aliases) -> None:
    """`cut` holds the ids of this part's relationships that are gone."""
    if _PROPERTIES.search(root.tag):
        root[:] = [child for child in root if isinstance(child.tag, str) and local(child.tag) in _HARMLESS_PROPERTIES]
        return
    for element in elements(root, *_UNWANTED):
        parent = element.getparent()
        remove(parent if local(parent.tag) == "ext" else element)
    for element in elements(root, "absPath"):
        remove(next(element.iterancestors("{*}AlternateContent"), element))
    for binding in elements(root, "dataBinding"):
        # Word would fill a cover page's title from the properties, which are now empty.
        if _PROPERTIES.search(" ".join(binding.attrib.values())):
            remove(binding)
    _scrub_sheet_notes(root, aliases)
    for element in root.iter(etree.Element):
        if element.attrib:
            _scrub_attributes(element, cut, aliases)


def _scrub_sheet_notes(root: Element, aliases: Aliases) -> None:
    # An author such as "tc={…}" is no person, but the link to a threaded comment.
    authors = [each for each in root.findall("{*}authors/{*}author") if each.text and not each.text.startswith("tc=")]
    signatures = {f"{author.text}:": f"{aliases[author.text]}:" for author in authors}
    for author in authors:
        author.text = aliases[author.text]
    for run in elements(root, "t") if authors else ():
        first, break_, rest = (run.text or "").partition("\n")  # Excel opens each note with its author's name
        run.text = signatures.get(first, first) + break_ + rest


def _scrub_attributes(element: Element, cut: set[str], aliases: Aliases) -> None:
    tag = local(element.tag)
    for key, value in element.attrib.items():
        name = local(key)
        if name in _PEOPLE or name == _PEOPLE_OF.get(tag):
            element.set(key, aliases[value])
        elif name in _STAND_INS:
            element.set(key, _STAND_INS[name])
        elif (name in ("date", "dateUtc") and name != key) or (value in cut and "relationships}" in key):
            del element.attrib[key]
        elif tag in _PICTURE_LABELS and name in ("name", "descr", "title", "alt") and names_a_file(value):
            element.set(key, "Picture")
