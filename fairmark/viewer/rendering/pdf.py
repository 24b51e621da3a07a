"""A PDF as pictures of its pages, since phones do not embed one, with the text of each beside it."""

from html import escape
from typing import Any

import pypdfium2

from fairmark.language import gettext as _
from fairmark.viewer.rendering import limits
from fairmark.viewer.rendering.text import visible
from fairmark.viewer.rendering.types import Block, CannotShow, Rendering

WIDTH, MAX_HEIGHT = 1600, 6400


def pdf_rendering(content: bytes) -> Rendering:
    document = _opened(content)
    blocks = []
    for number in range(1, min(len(document), limits.MAX_PAGES) + 1):
        page = document[number - 1]
        text = page.get_textpage().get_text_bounded()[: limits.MAX_PAGE_CHARACTERS]
        text = visible(text.replace("\r\n", "\n").replace("\x02", "")).strip()  # \x02 marks a word cut by a hyphen
        size = [max(1, round(side * _scale(page))) for side in page.get_size()]
        blocks.append(Block(number, number, "picture", escape(text), size=size))
        page.close()
    rest = _("These are the first %(shown)s of %(count)s pages. Download the file for the others.")
    rest %= {"shown": len(blocks), "count": f"{len(document):,}"}
    return Rendering(blocks, "page", note=rest if len(document) > len(blocks) else "")


def page_picture(content: bytes, number: int) -> Any:
    document = _opened(content)
    document.init_forms()  # or the answers typed into a worksheet are left out
    page = document[number - 1]
    return page.render(scale=_scale(page)).to_pil()


def _opened(content: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        raise CannotShow(_("This PDF is damaged or needs a password, so it cannot be shown here.")) from error


def _scale(page: Any) -> float:
    width, height = page.get_size()
    return float(min(WIDTH / width, MAX_HEIGHT / height))
