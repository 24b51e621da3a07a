"""Markdown with mathematics. HTML in it stays text, and it loads nothing."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from fairmark.common.mathml import MAX_FORMULA_CHARACTERS, mathml
from fairmark.language import gettext as _

# "\[1\]" in a sentence is Markdown's way to write "[1]", so a formula there must hold something mathematical.
_BRACKETED = re.compile(r"\\\((?P<inline>(?:(?!\\\().)+?)\\\)|\\\[(?![\w ,]*\\\])(?P<block>(?:(?!\\\[).)+?)\\\]", re.S)
_CLOSERS = {"$$": "$$", "\\[": "\\]"}


def markdown_parser() -> MarkdownIt:
    parser = MarkdownIt("js-default")  # this preset escapes HTML and refuses script links
    # These settings keep "$5 or $10" as money.
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False).use(amsmath_plugin)
    # The plugin's rule knows no \[, and cannot follow a line of text, which is where most formulas stand.
    parser.block.ruler.at("math_block", _block, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    parser.inline.ruler.before("math_inline", "math_displayed", _displayed)
    parser.inline.ruler.before("escape", "math_bracketed", _bracketed)
    for kind in ("math_inline", "math_displayed", "math_block", "amsmath"):
        parser.add_render_rule(kind, _formula)
    parser.add_render_rule("image", _image)
    for cell in ("th_open", "td_open"):
        parser.add_render_rule(cell, _cell)
    return parser


def _block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A formula over several lines of its own, where a line that begins with "-" or "=" is no list or heading."""
    begin = state.bMarks[start] + state.tShift[start]
    closer = _CLOSERS.get(state.src[begin : begin + 2])
    closed_at = state.src.find(closer, begin + 2, begin + MAX_FORMULA_CHARACTERS) if closer else -1
    if closed_at < 0 or state.is_code_block(start):
        return False
    last = start + state.src.count("\n", begin, closed_at)
    is_alone = start < last < end and not state.src[closed_at + 2 : state.eMarks[last]].strip()
    closes_another = state.src.count("$$", state.bMarks[state.line], begin) % 2
    if not is_alone or closes_another or any(state.isEmpty(line) for line in range(start, last)):
        return False
    if not silent:
        token = state.push("math_block", "math", 0)
        token.content = state.getLines(start, last + 1, state.blkIndent, False).strip()[2:-2]
        token.map, state.line = [start, last + 1], last + 1
    return True


def _displayed(state: StateInline, silent: bool) -> bool:
    """$$ … $$ within a paragraph, where spaces are welcome: nobody writes a price that way."""
    if not state.src.startswith("$$", state.pos):
        return False
    end = state.src.find("$$", state.pos + 3, state.posMax)
    if end < 0:
        return False
    if not silent:
        state.push("math_displayed", "math", 0).content = state.src[state.pos + 2 : end]
    state.pos = end + 2
    return True


def _bracketed(state: StateInline, silent: bool) -> bool:
    found = _BRACKETED.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        token = state.push("math_inline" if found["inline"] else "math_displayed", "math", 0)
        token.content = found["inline"] or found["block"]
    state.pos = found.end()
    return True


def _formula(renderer: object, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    is_block = tokens[index].type != "math_inline"
    formula = mathml(tokens[index].content.strip(), is_block=is_block)
    return f'<span class="math{" block" if is_block else ""}">{formula}</span>'


def _image(renderer: object, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    caption = tokens[index].content
    words = _("[Picture: %(caption)s]") % {"caption": caption} if caption else _("[Picture: not shown]")
    return f'<span class="muted">{escape(words)}</span>'


def _cell(renderer: object, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    """Alignment comes as an inline style, which the pages forbid."""
    is_number = tokens[index].attrGet("style") == "text-align:right"
    return f'<{tokens[index].tag} class="num">' if is_number else f"<{tokens[index].tag}>"
