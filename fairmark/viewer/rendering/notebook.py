"""Jupyter notebooks. Their lines are numbered straight through, and named by cell."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator
from functools import lru_cache
from html import escape
from typing import Any

from fairmark.language import gettext as _
from fairmark.viewer.rendering import limits
from fairmark.viewer.rendering.code import code_blocks, lexer_named
from fairmark.viewer.rendering.pictures import fitted
from fairmark.viewer.rendering.prose import prose_blocks, work_parser
from fairmark.viewer.rendering.text import lines_of, require_short_lines, visible
from fairmark.viewer.rendering.types import Block, CannotShow, Rendering

_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


@lru_cache(maxsize=1)  # one process draws several of its pictures
def notebook_rendering(content: bytes) -> tuple[Rendering, dict[int, bytes]]:
    """Also returns the pictures, by the numbers of their blocks."""
    notebook = json.loads(content)
    about = notebook.get("metadata", {})
    language = about.get("language_info", {}).get("name") or about.get("kernelspec", {}).get("language") or "python"
    lexer, parser = lexer_named(language), work_parser()
    blocks: list[Block] = []
    pictures: dict[int, bytes] = {}
    start = 1
    for count, cell in enumerate(notebook["cells"], 1):
        lines = lines_of(_joined(cell.get("source", "")))
        require_short_lines(lines)
        is_prose = cell["cell_type"] == "markdown"
        for block in prose_blocks(lines, parser, start) if is_prose else code_blocks(lines, lexer, start):
            block.own_number = block.first - start + 1
            block.place = _("cell %(cell)s, line %(line)s") % {"cell": count, "line": block.own_number}
            blocks.append(block)
        start += len(lines)
        for output in _outputs(cell):
            block = Block(start, start, "output", place=_("output of cell %(cell)s") % {"cell": count})
            if isinstance(output, str):
                block.html = escape(output)
            elif len(pictures) < limits.MAX_PICTURES:
                pictures[start] = output
                block.style, block.size = "picture", list(fitted(output).size)
            else:
                block.html = escape(_("[Download the file to see this picture.]"))
            blocks.append(block)
            start += 1
        start += 1  # the gap sets the cells apart
        if start > limits.MAX_LINES:
            message = _("This has more than the %(most)s lines that are shown here.")
            raise CannotShow(message % {"most": f"{limits.MAX_LINES:,}"})
    return Rendering(blocks), pictures


def _outputs(cell: dict[str, Any]) -> Iterator[str | bytes]:
    """Text, or a picture. HTML and script are passed over: nearly all of them come with plain text too."""
    for output in cell.get("outputs", []):
        data = output.get("data", {})
        if picture := data.get("image/png") or data.get("image/jpeg"):
            yield b64decode(_joined(picture))
        elif text := _joined(output.get("text") or data.get("text/plain") or "\n".join(output.get("traceback", []))):
            yield _shortened(text)
        elif data:
            yield _("[Download the file to see this output.]")


def _shortened(text: str) -> str:
    # A progress bar returns to the start of its line and writes over it.
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in _TERMINAL_COLOUR.sub("", text).rstrip().split("\n")]
    whole = "\n".join(lines)
    shown = "\n".join(lines[: limits.MAX_OUTPUT_LINES])[: limits.MAX_LINE_CHARACTERS]
    if shown != whole:
        shown += "\n" + _("[Download the file for the rest of this output.]")
    return visible(shown)


def _joined(text: str | list[str]) -> str:
    return "".join(text)
