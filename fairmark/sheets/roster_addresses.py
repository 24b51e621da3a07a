"""Addresses without columns: a list, or a mail program's To line."""

import re
from collections.abc import Iterator

from fairmark.language import gettext as _
from fairmark.sheets.reading import SheetError, at_line
from fairmark.sheets.roster_people import Person, RowError, as_address, in_speaking_order, quoted, tidy

_WORD = re.compile(r"""[^\s,;:<>()\[\]"“”|]+""")
_LOST_ITS_AT = re.compile(r"[\w.+-]{1,254}\.[a-z]{2,20}")  # unlike "J.R.R." or "St.John"
_NOT_OF_A_NAME = re.compile(r"""mailto:|^(To|Cc|Bcc):|^(\d+[.)]|[-•*]) |[<>()\[\]"“”|;]""")


def listed_people(source: str, text: str) -> Iterator[Person]:
    """A line without a usable address is an error, so that nobody is silently left out."""
    for number, line in enumerate(text.splitlines(), 1):
        try:
            for email, name in addresses_in(tidy(line)):
                yield Person(email, name, line=number)
        except RowError as error:
            raise SheetError(at_line(source, number, error)) from None


def addresses_in(line: str) -> Iterator[tuple[str, str]]:
    """Each address, with the name that is written beside it."""
    if "@" not in line and _WORD.search(line):
        raise RowError(_("%(text)s has no email address.") % {"text": quoted(line)})
    is_one_person = line.count("@") == 1  # whose other words can hold a username such as ada.okoro
    start = 0
    for word in _WORD.finditer(line):
        if "@" not in word[0] and (is_one_person or not _LOST_ITS_AT.fullmatch(word[0])):
            continue
        if not (address := as_address(word[0])):
            raise RowError(_("%(text)s is not a complete email address.") % {"text": quoted(word[0])})
        yield address, _name(line[start : word.start()] + (line[word.end() :] if is_one_person else ""))
        start = word.end()
    if not is_one_person and _name(line[start:]).strip("."):
        raise RowError(_("it is unclear which name goes with which address. Put one person on a line."))


def _name(text: str) -> str:
    return in_speaking_order(tidy(_NOT_OF_A_NAME.sub(" ", text)).strip(",: ").removeprefix("- ").removesuffix(" -"))
