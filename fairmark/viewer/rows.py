"""The rows of a sheet, with its comments among them. A template would take ten times as long over a long file."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from html import escape

from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from fairmark.viewer.models import LineComment
from fairmark.viewer.places import one_place
from fairmark.viewer.rendering.types import Block, Rendering


def rows_of(rendering: Rendering, comments: Sequence[LineComment], *, url: str, can_comment: bool) -> SafeString:
    blocks = rendering.blocks
    threads, marked = _placed(comments, blocks)
    numbered, comment_on = one_place(rendering.unit), _("Comment on %(place)s")
    html = []
    for index, block in enumerate(blocks):
        place = block.place or numbered % {"number": block.first}
        classes = block.style
        if index in marked:
            classes += " marked"
        if index and block.first > blocks[index - 1].last + 1:
            classes += " apart"
        gutter = _gutter(block, comment_on % {"place": place} if can_comment else "")
        content = _picture(block, place, url) if block.size else block.html
        flow = "ltr" if block.style == "code" else "auto"
        html.append(
            f'<div class="line {classes}" data-first="{block.first}" data-last="{block.last}">'
            f'{gutter}<div dir="{flow}">{content}</div></div>'
        )
        if index in threads:
            html.append(thread(threads[index], can_edit=can_comment))
    return SafeString("".join(html))


def thread(comments: Sequence[LineComment], *, can_edit: bool) -> SafeString:
    return render_to_string("viewer/_thread.html", {"comments": comments, "can_edit": can_edit})


def _placed(comments: Sequence[LineComment], blocks: Sequence[Block]) -> tuple[dict[int, list[LineComment]], set[int]]:
    """By the blocks' indexes: the comments that follow each, and which blocks any comment is about."""
    starts = [block.first for block in blocks]
    threads: dict[int, list[LineComment]] = defaultdict(list)
    marked: set[int] = set()
    for comment in comments:
        first, last = (max(0, bisect_right(starts, line) - 1) for line in (comment.first, comment.last))
        threads[last].append(comment)
        marked.update(range(first, last + 1))
    return threads, marked


def _gutter(block: Block, button_label: str) -> str:
    number = (block.own_number or "") if block.place else block.first
    shared = f'class="gutter" data-number="{number}"'
    if button_label:
        return f'<button type="button" {shared} tabindex="-1" aria-label="{escape(button_label)}"></button>'
    return f"<span {shared}></span>"


def _picture(block: Block, place: str, url: str) -> str:
    width, height = block.size or (0, 0)
    address, name = escape(f"{url}&picture={block.first}"), escape(capfirst(place))
    picture = f'<img src="{address}" width="{width}" height="{height}" loading="lazy" alt="{name}">'
    if block.html:
        summary = escape(_("Text of %(place)s") % {"place": place})
        words = f'<details><summary>{summary}</summary><div class="lines">{block.html}</div></details>'
    else:
        words = f'<p class="hidden">{escape(_("This is only a picture, with no text to read out."))}</p>'
    return f'<a href="{address}" target="_blank" title="{escape(_("Enlarge"))}">{picture}</a>{words}'
