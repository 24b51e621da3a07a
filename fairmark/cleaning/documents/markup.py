"""XML, as documents are made of it."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from fairmark.cleaning.place import Place

Element = Any  # lxml has no types
_ENDS_A_WORD = {"p", "h", "si", "c", "br", "tab", "s", "line-break", "text", "instrText", "title", "desc"}


def parse(data: bytes) -> Element:
    return etree.fromstring(data, etree.XMLParser(resolve_entities="internal", no_network=True, huge_tree=True))


def serialise(root: Element) -> bytes:
    return bytes(etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True))


def local(name: str) -> str:
    """A name without its namespace, of which each format has several versions."""
    return name.rpartition("}")[2]


def elements(root: Element, *names: str) -> list[Element]:
    return list(root.iter(*(f"{{*}}{name}" for name in names)))


def remove(element: Element) -> None:
    """Take out the element, but not the text that follows it."""
    parent, previous = element.getparent(), element.getprevious()
    if element.tail and previous is not None:
        previous.tail = (previous.tail or "") + element.tail
    elif element.tail:
        parent.text = (parent.text or "") + element.tail
    parent.remove(element)


def read(root: Element, place: Place) -> None:
    """Look for names in the text, in which an editor may have split a word into runs, and in the attributes."""
    place.read("".join(_text(root, are_runs_joined=bool(elements(root, "p", "si", "tspan")))))
    values = (value for element in root.iter(etree.Element) for value in element.attrib.values())
    place.read("\n".join({value for value in values if not re.match(r"data:|[-\d.]*$", value)}), is_prose=False)


def _text(root: Element, *, are_runs_joined: bool) -> Iterator[str]:
    for event, element in etree.iterwalk(root, events=("start", "end")):
        name = local(element.tag) if isinstance(element.tag, str) else ""
        is_run = are_runs_joined and name not in _ENDS_A_WORD and not name.endswith("Offset")
        yield ("" if is_run else " ") + ((element.text if event == "start" else element.tail) or "")


class Aliases(dict[str, str]):
    """Neutral names that keep the people in one document apart."""

    def __missing__(self, name: str) -> str:
        self[name] = f"Author {len(self) + 1}"
        return self[name]
