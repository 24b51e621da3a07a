"""Tables in a web page, which is what registrars' systems such as PeopleSoft send under the name of a workbook."""

import re

from lxml import etree

from fairmark.language import gettext as _
from fairmark.sheets.reading import Rows

_PAGE = re.compile(r"\s*<(!doctype|html|table|meta|head|style|body)\b", re.IGNORECASE)
_OTHER_TAG = re.compile(r"<(?!/?(?:table|tr|td|th|style|script)\b)/?([a-z][\w:]*+)[^<>]*>", re.IGNORECASE)


def web_tables(text: str) -> list[tuple[str, Rows]]:
    """Each table with a title, as if it were a worksheet. A text that is not a whole page has none."""
    if not _PAGE.match(text):
        return []
    # Other tags are often left open, and lxml would nest the later rows in them.
    bare = _OTHER_TAG.sub(lambda tag: " " if tag[1].lower() in ("br", "p", "div") else "", text)
    parser = etree.HTMLParser(encoding="utf-8")
    page = etree.fromstring(bare.encode(), parser)
    if page is None or parser.error_log.filter_from_fatals():  # it stopped early
        return []
    tables = page.xpath("//table[not(.//table)]")  # the outer ones only lay out the page
    return [(_("Table %(number)s") % {"number": number}, _rows(table)) for number, table in enumerate(tables, 1)]


def _rows(table: etree._Element) -> Rows:
    for line, row in enumerate(table.iter("tr"), 1):
        yield line, ["".join(cell.itertext()) for cell in row.xpath("td|th")]
