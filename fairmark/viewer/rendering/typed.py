"""Text typed into the form. Nobody said that it is Markdown, so whatever could be plain text or code stays as typed."""

import re
from html import escape
from itertools import groupby

from fairmark.language import gettext as _
from fairmark.viewer.rendering.text import lines_of, plain_blocks
from fairmark.viewer.rendering.types import Block, CannotShow, Rendering

_FENCE = re.compile(r" {0,3}(```|~~~)")
_CODE = re.compile(
    r"""\s*+(?:
        (?:def|class)\ \w+(?:\(.*)?:\s*$ | import\ [\w.]+(?:\ as\ \w+)?;?$ | from\ [\w.]+\ import\ .
        | \#include\ ?[<"] | \#!/ | <\?php | [^\\]*[)\w]\ ?\{\s*$ | \}[);]*\s*$
        | [A-Za-z_][\w.]*\([^$\\]*\);?\s*$ | \$\w+\ ?=[^$]*;\s*$ | \w+\ <-\ .
    )""",
    re.X,
)
_MARKUP = re.compile(
    r"""^\ {0,3}(?:```|~~~|\#{1,6}\ \S|\|?\ ?:?-{3,}:?\ ?\|) | (?<![\w*)])\*\*\w | `[^`]+` | \]\(https?://
        | \$\$ | \$[^\s$](?:[^$]*[^\s$])?\$(?!\d) | \\\( | \\\[ | \\begin\{""",
    re.X,
)
_LOOKED_AT = 500  # characters of a line of code


def as_typed(text: str) -> Rendering:
    """Quick enough for any request."""
    try:
        lines = lines_of(text)
    except CannotShow:  # typed text cannot be downloaded, so it is shown whatever its shape
        return Rendering([Block(1, 1, "text", escape(text), text, place=_("all of it"))])
    code = code_lines(lines)
    return Rendering(plain_blocks(lines, "code" if code else "text"), has_source=_has_markup(lines, code))


def _has_markup(lines: list[str], code: set[int]) -> bool:
    # Beside pasted code, a line that begins with # is a comment.
    return any(
        _MARKUP.search(line.lstrip("# ") if code else line) for index, line in enumerate(lines) if index not in code
    )


def code_lines(lines: list[str]) -> set[int]:
    """The indexes of code pasted without a fence: runs of lines of which one is clearly code, and indented sequels."""
    found: set[int] = set()
    unfenced, previous, is_code = _without_fenced(lines), 0, False
    for is_filled, group in groupby(range(len(lines)), key=lambda index: bool(unfenced[index].strip())):
        if not is_filled:
            continue
        run = list(group)
        follows_code = is_code and not any(line.strip() for line in lines[previous : run[0]])
        is_latex = any("$$" in lines[index] or "\\begin{" in lines[index] for index in run)
        is_code = (follows_code and lines[run[0]][0].isspace()) or (
            not is_latex and any(_CODE.match(lines[index][:_LOOKED_AT]) for index in run)
        )
        if is_code:
            found.update(range(previous if follows_code else run[0], run[-1] + 1))
        previous = run[-1] + 1
    return found


def _without_fenced(lines: list[str]) -> list[str]:
    """The lines, with those of a fenced block left empty."""
    kept, is_fenced = [], False
    for line in lines:
        is_fence = bool(_FENCE.match(line))
        is_fenced ^= is_fence
        kept.append("" if is_fenced or is_fence else line)
    return kept
