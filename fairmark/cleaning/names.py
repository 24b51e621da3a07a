"""Finding people's names, addresses and ids in text."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fairmark.cleaning.common_words import COMMON_WORDS
from fairmark.language import gettext as _
from fairmark.language import ngettext

SHORTEST_LONE_NAME = 4
SHORTEST_ID = 5
MOST_QUOTED = 3

# Letters that are not a base letter with an accent, and so do not come apart.
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i"}
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_LOOSE_ACCENTS = re.compile("[´¨¯¸ˆˇ˘˙˚˛˜˝]")  # TeX sets them apart from their letter
_UNSEEN = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\ufffe\x02]")  # accents, joiners and hyphens at a line's end
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\u1100-\u11ff]")  # scripts without word boundaries
_LETTER = r"[^\W\d_]"
_WORD = re.compile(f"{_LETTER}+")
_START, _END, _GAP = f"(?<!{_LETTER})", f"(?!{_LETTER})", r"[\W_]{0,4}"
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")


class Person(NamedTuple):
    name: str
    ids: Sequence[str] = ()  # addresses, logins and student numbers


class _Sign(NamedTuple):
    label: str
    needles: list[str]  # parts of every match, and far quicker to look for
    pattern: str

    def is_in(self, folded: str) -> bool:
        return all(needle in folded for needle in self.needles) and bool(re.search(self.pattern, folded))


class Names:
    def __init__(self, people: Sequence[Person]) -> None:
        self.people = [(list(_whole_names(who.name)), list(_lone_names(who.name)), list(_ids(who))) for who in people]
        self.parts = {part for who in people for spelling in _spellings(who.name) for part in _WORD.findall(spelling)}

    def found_in(self, text: str, *, is_prose: bool = True) -> list[str]:
        """The names and ids in the text, as the roster spells them. Among codes, half a name or a number is chance."""
        if not self.people:
            return []
        folded, found = fold(text), []
        for whole, lone, ids in self.people:
            named = [sign.label for sign in whole if sign.is_in(folded)]
            found += named or [sign.label for sign in lone if is_prose and sign.is_in(folded)]
            found += [sign.label for sign in ids if (is_prose or not sign.needles[0].isdigit()) and sign.is_in(folded)]
        return list(dict.fromkeys(found))

    def found_in_path(self, path: str) -> list[str]:
        """As `found_in`, where words may run together: OkoroLab2."""
        return self.found_in(_HUMP.sub(" ", path)) or self.found_in(path)

    def taken_out_of(self, stem: str) -> str:
        """What is left of a file's name without any part of anyone's name, however short or common."""
        words = [word for word in re.split(r"[\W_]+", unicodedata.normalize("NFC", stem)) if word]
        kept = ["".join(piece for piece in _HUMP.split(word) if not self._is_telling(piece)) for word in words]
        return stem if kept == words else "_".join(filter(None, kept))

    def _is_telling(self, word: str) -> bool:
        letters = fold(word).strip("0123456789")
        return (len(letters) > 1 and letters in self.parts) or bool(self.found_in(word))


def fold(text: str) -> str:
    """The text without case and accents."""
    if text.isascii():
        return text.lower().replace("\x02", "")
    text = _UNSEEN.sub("", unicodedata.normalize("NFKD", _LOOSE_ACCENTS.sub("", text)).casefold())
    for letter, plain in _PLAIN.items():
        text = text.replace(letter, plain)
    return text


def quoted(found: Sequence[str]) -> str:
    shown = [_("“%(words)s”") % {"words": each} for each in found[:MOST_QUOTED]]
    if (rest := len(found) - MOST_QUOTED) > 0:
        sentence = ngettext("%(some)s and %(count)s more", "%(some)s and %(count)s more", rest)
        return sentence % {"some": ", ".join(shown), "count": f"{rest:,}"}
    if len(shown) == 1:
        return shown[0]
    return _("%(some)s and %(last)s") % {"some": ", ".join(shown[:-1]), "last": shown[-1]}


def _spellings(name: str) -> set[str]:
    name = " ".join(name.split(",")[::-1])  # a roster may put the family name first
    return {fold(name), fold(name.lower().translate(_SPELT_OUT))}


def _whole_names(name: str) -> Iterator[_Sign]:
    """The first part of the name and a later one, in either order, or any part as the name of a home folder."""
    for spelling in _spellings(name):
        parts = _WORD.findall(spelling)
        # A roster may give the name in two scripts, "Wei Li (李伟)", and either is the whole of it.
        unspaced = [part for part in parts if _UNSPACED.search(part)]
        spaced = [part for part in parts if part not in unspaced]
        if len(letters := "".join(unspaced)) > 1:
            for order in (letters, "".join(unspaced[::-1])):
                yield _Sign(name, list(letters), r"\s?".join(order))
        if len(spaced) > 1:
            first, *middle, last = spaced
            between = f"{_GAP}(?:(?:{'|'.join(spaced[1:])}|{_START}{_LETTER}{_END}){_GAP}){{0,3}}"
            # A particle such as "de" is not a name, so the other end is the last part or a long one.
            for end in [*(part for part in middle if len(part) >= SHORTEST_LONE_NAME), last]:
                if len(first) > 1 and len(end) > 1:
                    yield _Sign(name, [first, end], f"{_START}(?:{first}{between}{end}|{end}{_GAP}{first}){_END}")
        for part, homes in itertools.product(parts, ("users", "home")):
            yield _Sign(name, [homes, part], rf"{homes}(?<=[/\\]{homes})[/\\]+{part}\d*[/\\]")


def _lone_names(name: str) -> Iterator[_Sign]:
    """One part of the name, unless it is short or also a word. It may follow an initial, as in "sokoro"."""
    initials = "".join(part[0] for part in _WORD.findall(fold(name)))
    for label in re.split(r"[\s,.()-]+", name):
        for spelling in _spellings(label):
            pieces = _WORD.findall(spelling)  # two in O'Brien
            part = "".join(pieces)
            if len(part) >= SHORTEST_LONE_NAME and part not in COMMON_WORDS:
                before = f"[{initials}]?" if len(part) > SHORTEST_LONE_NAME else ""
                yield _Sign(label, pieces, _START + before + r"\W?".join(pieces) + _END)


def _ids(who: Person) -> Iterator[_Sign]:
    for label in who.ids:
        whole = fold(label)
        mailbox = whole.partition("@")[0]
        if len(whole) >= SHORTEST_ID and whole not in COMMON_WORDS:
            yield _id(label, whole)
        # A mailbox such as "student" or "mark" says nothing without the rest of its address.
        if mailbox != whole and len(mailbox) >= SHORTEST_ID and any(map(str.isdigit, mailbox)):
            yield _id(label, mailbox)


def _id(label: str, needle: str) -> _Sign:
    start, end = (r"(?<!\d)(?<!\d\.)", r"(?!\.?\d)") if needle.isdigit() else (r"(?<![^\W_])", r"(?![^\W_])")
    return _Sign(label, [needle], f"{start}{re.escape(needle)}{end}")
