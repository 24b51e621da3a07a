"""Markdown, cut into blocks that keep the numbers of their lines."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from fairmark.common.markup import markdown_parser
from fairmark.viewer.rendering.code import code_blocks, lexer_named
from fairmark.viewer.rendering.types import Block

_OUTSIDE = re.compile(r"(https?://|mailto:)", re.I)


def work_parser() -> MarkdownIt:
    parser = markdown_parser()
    parser.add_render_rule("link_open", _link)
    return parser


def prose_blocks(lines: list[str], parser: MarkdownIt, start: int = 1) -> list[Block]:
    blocks = []
    for node in SyntaxTreeNode(parser.parse("".join(f"{line}\n" for line in lines))).children:
        begin = node.map[0] if node.map else 0
        if node.type in ("fence", "code_block"):
            language = node.info.strip("{} ").partition(" ")[0]
            first = start + begin + (node.type == "fence")
            blocks += code_blocks(node.content.split("\n")[:-1], lexer_named(language), first)
            continue
        for (begin, end), tokens in _pieces(node):
            while end > begin + 1 and not lines[end - 1].strip():
                end -= 1
            html = parser.renderer.render(tokens, parser.options, {})
            blocks.append(Block(start + begin, start + end - 1, "prose", html, "\n".join(lines[begin:end])))
    return blocks


def _pieces(node: SyntaxTreeNode) -> Iterator[tuple[tuple[int, int], list[Token]]]:
    """Each item of a list stands alone, so that one step of a proof can be commented on."""
    tokens = node.to_tokens()
    if node.type not in ("bullet_list", "ordered_list"):
        yield node.map or (0, 1), tokens
        return
    typed = [int(item.info or 0) for item in node.children]
    numbers = typed if len(set(typed)) > 1 else range(typed[0], typed[0] + len(typed))
    for number, item in zip(numbers, node.children, strict=True):
        opening = tokens[0].copy(attrs={"start": number} if node.type == "ordered_list" else {})
        yield item.map or (0, 1), [opening, *item.to_tokens(), tokens[-1]]


def _link(renderer: Any, tokens: Sequence[Token], index: int, *context: Any) -> str:
    """Only a full address is a link: any other would lead somewhere in this site."""
    address = str(tokens[index].attrGet("href"))
    outside: dict[str, Any] = {"href": address, "title": address, "target": "_blank", "rel": "noreferrer nofollow"}
    tokens[index].attrs = outside if _OUTSIDE.match(address) else {}
    return str(renderer.renderToken(tokens, index, *context))
