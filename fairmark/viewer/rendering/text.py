"""Text, line by line."""

import math
import re
from html import escape

from fairmark.decoding import text_and_encoding
from fairmark.language import gettext as _
from fairmark.viewer.rendering import limits
from fairmark.viewer.rendering.types import Block, CannotShow

# Controls are made visible, and with them the marks that reorder text so that code reads other than it runs.
_UNSEEN = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f\u202d\u202e\ud800-\udfff]")


def decoded(content: bytes) -> str:
    found = text_and_encoding(content, oddness=math.inf)  # code looks odd, and is text
    if found is None or "\0" in found[0]:
        raise CannotShow(_("This kind of file cannot be shown here."))
    return found[0]


def lines_of(text: str) -> list[str]:
    """Numbered as an editor numbers them, which `str.splitlines` does not do."""
    lines = re.split(r"\r\n|\r|\n", visible(text))
    if not lines[-1]:
        lines.pop()
    if len(lines) > limits.MAX_LINES:
        message = _("This has %(count)s lines, and up to %(most)s are shown here.")
        raise CannotShow(message % {"count": f"{len(lines):,}", "most": f"{limits.MAX_LINES:,}"})
    return lines


def visible(text: str) -> str:
    return _UNSEEN.sub("\ufffd", text)


def require_short_lines(lines: list[str]) -> None:
    if any(len(line) > limits.MAX_LINE_CHARACTERS for line in lines):
        message = _("This has a line of more than %(most)s characters.")
        raise CannotShow(message % {"most": f"{limits.MAX_LINE_CHARACTERS:,}"})


def plain_blocks(lines: list[str], style: str, start: int = 1) -> list[Block]:
    return [Block(number, number, style, escape(line), line) for number, line in enumerate(lines, start)]
