"""One comment pasted into most of a student's reviews, or handed in by several students."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from django.utils.translation import ngettext

from fairmark.insights.flags.leads import Lead, gave
from fairmark.insights.ledger import Graded, Ledger, grouped

FEWEST_LETTERS = 40  # anyone may write "Well done" twice
FEWEST_REPEATS = 3
REPEATED_SHARE = 0.75  # of a reviewer's comments
STOCK_FROM = 3  # reviewers, and as many submissions
_SENTENCE_END = re.compile(r"[.!?\n。！？]+")
_NOT_LETTERS = re.compile(r"\W+")

type Wording = tuple[str, ...]  # a comment's sentences, without case, spaces or punctuation


def copied_comments(ledgers: Sequence[Ledger]) -> Iterator[Lead]:
    ledger = ledgers[-1]
    alike = grouped(ledger.graded, lambda review: _wording(review.comment))
    stock = _stock_sentences(alike)
    for wording, reviews in alike.items():
        if len(reviews) < 2 or sum(map(len, wording)) < FEWEST_LETTERS:
            continue
        by_reviewer, quote = grouped(reviews, lambda review: review.reviewer), reviews[0].comment
        if len(by_reviewer) > 1 and sum(len(one) for one in wording if one not in stock) >= FEWEST_LETTERS:
            summary = ngettext(
                "%(count)s reviewer wrote the same comment, word for word.",
                "%(count)s reviewers wrote the same comment, word for word.",
                len(by_reviewer),
            ) % {"count": len(by_reviewer)}
            yield Lead(list(by_reviewer), summary, [gave(review) for review in reviews], len(reviews), quote)
            continue
        for reviewer, repeats in by_reviewer.items():
            written = len(ledger.by_reviewer[reviewer])
            if len(repeats) >= max(FEWEST_REPEATS, REPEATED_SHARE * written):
                summary = ngettext(
                    "Wrote the same comment in %(repeats)s of %(count)s review.",
                    "Wrote the same comment in %(repeats)s of %(count)s reviews.",
                    written,
                ) % {"repeats": len(repeats), "count": written}
                yield Lead([reviewer], summary, [gave(review) for review in repeats], len(repeats), quote)


def _wording(comment: str) -> Wording:
    sentences = (_NOT_LETTERS.sub("", sentence) for sentence in _SENTENCE_END.split(comment.casefold()))
    return tuple(filter(None, sentences))


def _stock_sentences(alike: Mapping[Wording, Sequence[Graded]]) -> set[str]:
    """What many reviewers say of many submissions comes from the instructions or the lecture, not from each other."""
    uses = defaultdict[str, list[Graded]](list)
    for wording, reviews in alike.items():
        for sentence in wording:
            uses[sentence] += reviews
    return {
        sentence
        for sentence, reviews in uses.items()
        if min(len({one.reviewer for one in reviews}), len({one.submission for one in reviews})) >= STOCK_FROM
    }
