"""The README and the pages under docs/, as tests read them."""

import ast
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
# What tests/system/test_documented_commands.py runs, unless another test has asked for it.
RUN_AS_WRITTEN = r"fairmark (?!serve)|curl |python docs/"
_PROGRAM = re.compile(r"^(\$ )?(\.venv/bin/)?(fairmark|make|pip|python3?|pytest|curl|docker) ", re.MULTILINE)
_HERE_DOCUMENT, _CONTINUED_LINE = r".*<<(\w+)\n(?:.*\n)*?\1$", r"(?:.*\\\n)*.+"


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"

    @property
    def commands(self):
        """Without comments, prompts or `.venv/bin/`. A block that holds a command cannot hide behind another label."""
        if self.language == "console":
            found = re.findall(r"^\$ (.+)", self.text, re.MULTILINE)
        elif self.language in ("sh", "bash", "shell") or _PROGRAM.search(self.text):
            found = [one[0] for one in re.finditer(f"{_HERE_DOCUMENT}|{_CONTINUED_LINE}", self.text, re.MULTILINE)]
        else:
            found = []
        bare = (re.sub(r"(^|\s+)# .*", "", command).replace(".venv/bin/", "") for command in found)
        return list(filter(None, bare))

    @property
    def output(self):
        """What a `console` block shows its commands to print."""
        return re.sub(r"(?m)^\$ .*\n", "", self.text) if self.language == "console" else None


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def inline_tokens(page):
    return [child for token in tokens(page) for child in token.children or []]


def blocks(pages=PAGES):
    return [
        Block(page, token.map[0] + 1, token.info, token.content)
        for page in pages
        for token in tokens(page)
        if token.type in ("fence", "code_block")
    ]


def documented(pattern):
    """Every command of the pages that begins like this, once, in their order.

    Whoever calls this must run them all: `taken_by_tests` looks for such calls, and takes that as done.
    """
    found = [command for block in blocks() for command in block.commands if re.match(pattern, command)]
    assert found, f"No page has a command like {pattern}"
    return list(dict.fromkeys(found))


@cache
def taken_by_tests():
    sources = [path.read_text(encoding="utf-8") for path in CHECKOUT.glob("tests/**/test_*.py")]
    nodes = [node for source in sources if "documented(" in source for node in ast.walk(ast.parse(source))]
    calls = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "documented"]
    return {command for call in calls for command in documented(ast.literal_eval(call.args[0]))}
