"""The formatted view of typed text: Markdown, less the rules that would eat plain text."""

import re
from itertools import groupby

from markdown_it.rules_inline import StateInline

from fairmark.viewer.rendering.prose import prose_blocks, work_parser
from fairmark.viewer.rendering.text import lines_of, plain_blocks
from fairmark.viewer.rendering.typed import code_lines
from fairmark.viewer.rendering.types import Rendering

_UNDERSCORES = re.compile("_+")
_AFTER_DISPLAYED = re.compile(r'(<span class="math block">.*?</span>)\n?', re.S)  # it has ended its line already
_STARS = re.compile(r"\*+")


def formatted(text: str) -> Rendering:
    lines = lines_of(text)
    code = code_lines(lines)
    # Without "newline", line breaks and the spaces after them reach the page, whose style keeps them.
    parser = work_parser().disable(["newline", "entity", "escape", "reference", "lheading", "strikethrough"])
    parser.inline.ruler.before("emphasis", "operators", _operators)
    if code:
        parser.disable("heading")
    blocks = []
    for is_code, group in groupby(range(len(lines)), key=code.__contains__):
        run = list(group)
        part, start = lines[run[0] : run[-1] + 1], run[0] + 1
        blocks += plain_blocks(part, "code", start) if is_code else prose_blocks(part, parser, start)
    for block in blocks:
        if block.style == "prose" and block.html.startswith("<p>"):
            block.style, block.html = "prose text", _AFTER_DISPLAYED.sub(r"\1", block.html.rstrip())
    return Rendering(blocks, has_source=True)


def _operators(state: StateInline, silent: bool) -> bool:
    """Keep __init__, a*b*c and x**2 from becoming emphasis."""
    found = _UNDERSCORES.match(state.src, state.pos, state.posMax) or _STARS.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    before, after = state.src[state.pos - 1 : state.pos], state.src[found.end() : found.end() + 1]
    is_between = (before.isalnum() or before in (")", "]")) and (after.isalnum() or after in ("(", "-"))
    if found[0][0] == "*" and not is_between:
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True
