from typing import NamedTuple

from fairmark.language import gettext as _


class Cleaned(NamedTuple):
    content: bytes | None  # None if reviewers must not have the file
    warnings: list[str]
    changes: list[str]


def withheld(cause: str) -> Cleaned:
    return Cleaned(None, [cause], [])


def too_hard(name: str) -> Cleaned:
    cause = _("“%(name)s” is too complex for us to clean. Export it again, or hand it in as smaller files.")
    return withheld(cause % {"name": name})


def damaged(name: str) -> Cleaned:
    cause = _("“%(name)s” seems to be damaged. Check that it opens, and save or export it again.")
    return withheld(cause % {"name": name})
