"""The text of a Word file, paragraph by paragraph."""

from html import escape
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from lxml import etree

from fairmark.language import gettext as _
from fairmark.viewer.rendering import limits
from fairmark.viewer.rendering.archive import member_content
from fairmark.viewer.rendering.types import Block, CannotShow, Rendering

_STAND_INS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_STAND_INS |= {"oMath": _("[formula]")} | dict.fromkeys(["drawing", "pict", "object"], _("[picture]"))
_UNSEEN = {"pPr", "rPr", "del", "moveFrom", "Fallback"}  # settings, tracked deletions, and second copies


def word_rendering(content: bytes) -> Rendering:
    archive = ZipFile(BytesIO(content))
    xml = member_content(archive, archive.getinfo("word/document.xml"))
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    blocks: list[Block] = []
    for element in _parts(etree.fromstring(xml, parser).find("{*}body")):
        text = _text(element).strip()
        if text:
            html = _table(element) if _name(element) == "tbl" else _paragraph(element, text)
            blocks.append(Block(len(blocks) + 1, len(blocks) + 1, "prose text", html, text))
        if len(blocks) > limits.MAX_LINES:
            message = _("This has more than the %(most)s paragraphs that are shown here.")
            raise CannotShow(message % {"most": f"{limits.MAX_LINES:,}"})
    note = _("This is the text alone. Download the file for its pictures, formulas, numbering and footnotes.")
    return Rendering(blocks, "paragraph", note=note)


def _parts(parent: Any) -> list[Any]:
    return [part for child in parent for part in ([child] if _name(child) in ("p", "tbl") else _parts(child))]


def _paragraph(element: Any, text: str) -> str:
    style = element.find("{*}pPr/{*}pStyle")
    name = "".join(style.attrib.values()) if style is not None else ""
    if name.startswith(("Heading", "Title")):
        return f"<h2>{escape(text)}</h2>"
    is_item = name.startswith("List") or element.find("{*}pPr/{*}numPr") is not None
    return f"<ul><li>{escape(text)}</li></ul>" if is_item else f"<p>{escape(text)}</p>"


def _table(element: Any) -> str:
    rows = (
        "".join(f"<td>{escape(_text(cell).strip())}</td>" for cell in row.iterfind("{*}tc"))
        for row in element.iterfind("{*}tr")
    )
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _text(element: Any) -> str:
    name = _name(element)
    if name in _UNSEEN or (name == "r" and element.find("{*}rPr/{*}vanish") is not None):
        return ""
    if name == "t":
        return str(element.text or "")
    return _STAND_INS.get(name) or "".join(map(_text, element)) + ("\n" if name == "p" else "")


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
