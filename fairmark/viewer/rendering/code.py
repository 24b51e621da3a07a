"""Highlighted source code."""

import signal
from html import escape
from pathlib import PurePosixPath

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class, find_lexer_class_for_filename, get_all_lexers

from fairmark.viewer.rendering import limits
from fairmark.viewer.rendering.text import plain_blocks
from fairmark.viewer.rendering.types import Block

# The first that fits. viewer.css colours them.
_CLASSES = {
    token.Comment.Preproc: "k",
    token.Comment.PreprocFile: "s",
    token.Comment: "c",
    token.Keyword.Type: "t",
    token.Keyword: "k",
    token.Operator.Word: "k",
    token.Name.Tag: "k",
    token.String: "s",
    token.Generic.Inserted: "s",
    token.Generic.Deleted: "k",
    token.Number: "n",
    token.Name.Function: "f",
    token.Name.Decorator: "f",
    token.Name.Attribute: "f",
    token.Generic.Heading: "f",
    token.Generic.Subheading: "f",
    token.Name.Class: "t",
    token.Name.Builtin: "t",
}
# Endings that Pygments does not know, or gives to a language that a class is less likely to use.
_LANGUAGES = {"svg": "xml", "m": "matlab", "r": "r", "rmd": "markdown", "qmd": "markdown", "h": "cpp", "sql": "sql"}


def lexer_for_file(name: str, text: str) -> Lexer | None:
    ending = PurePosixPath(name).suffix.removeprefix(".")
    if language := _LANGUAGES.get(ending.lower()) or _only_language_of(ending):
        return lexer_named(language)
    found = find_lexer_class_for_filename(name, text) or find_lexer_class_for_filename(name.lower(), text)
    return found(stripnl=False) if found else None


def _only_language_of(ending: str) -> str | None:
    """Pygments' own search compiles every pattern and looks for plug-ins, which takes longer than all else here."""
    claims = [names for _, names, patterns, _ in get_all_lexers(plugins=False) if f"*.{ending}" in patterns]
    return claims[0][0] if len(claims) == 1 and claims[0] else None


def lexer_named(language: str) -> Lexer | None:
    """Pygments 2, which the bert extra requires, and Pygments 3 share no lookup by alias that is not deprecated."""
    name = next((name for name, aliases, *_ in get_all_lexers(plugins=False) if language.lower() in aliases), None)
    lexer_class = find_lexer_class(name) if name else None
    return lexer_class(stripnl=False) if lexer_class else None


def code_blocks(lines: list[str], lexer: Lexer | None, start: int = 1) -> list[Block]:
    blocks = plain_blocks(lines, "code", start)
    if lexer is None or any(len(line) > limits.MAX_HIGHLIGHTED_LINE_CHARACTERS for line in lines):
        return blocks
    text = "".join(f"{line}\n" for line in lines)
    tokens = _tokens(lexer, text)
    if "".join(value for _, value in tokens) != text:  # a few lexers drop what they do not expect
        return blocks
    coloured = "".join(_coloured(kind, value) for kind, value in tokens)
    for block, html in zip(blocks, coloured.split("\n"), strict=False):
        block.html = html
    return blocks


def _tokens(lexer: Lexer, text: str) -> list[tuple[token._TokenType, str]]:
    """Nothing, if the lexer's patterns run away with this text, which then goes without colour."""

    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, limits.MAX_HIGHLIGHTING_SECONDS)
    try:
        return list(lexer.get_tokens(text))
    except TimeoutError:
        return []
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _coloured(kind: token._TokenType, value: str) -> str:
    """No span crosses the end of a line."""
    name = next((name for family, name in _CLASSES.items() if kind[: len(family)] == family), None)
    if name is None:
        return escape(value)
    return "\n".join(piece and f'<span class="{name}">{escape(piece)}</span>' for piece in value.split("\n"))
