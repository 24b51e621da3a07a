"""One part of a work laid out for the page, with its comments in place."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from django.utils.safestring import SafeString

from fairmark.common.outages import StorageFailure
from fairmark.viewer.parts import Part
from fairmark.viewer.rendering.isolation import Busy
from fairmark.viewer.rendering.types import Rendering
from fairmark.viewer.rows import rows_of
from fairmark.viewer.works import Work


@dataclass(frozen=True)
class Sheet:
    work: Work
    part: Part
    rendering: Rendering
    member: int = 0
    as_source: bool = False
    archive: Rendering = field(default_factory=Rendering)
    is_pending: bool = False  # the browser asks for it again

    @property
    def url(self) -> str:
        return f"{self.work.url}?file={self.part.position}&member={self.member}"

    @property
    def path(self) -> str:
        return self.archive.members[self.member - 1].path if self.member else ""

    def listing(self) -> list[tuple[int, str, str, int]]:
        """Each file of a zip: its number, folder, name, and how many comments it has."""
        counts = Counter(one.member for one in self.work.comments if one.position == self.part.position)
        paths = [member.path.rpartition("/") for member in self.archive.members]
        return [(at, folder + slash, name, counts[at]) for at, (folder, slash, name) in enumerate(paths, 1)]

    def rows(self) -> SafeString:
        comments = [
            one for one in self.work.comments if (one.position, one.member) == (self.part.position, self.member)
        ]
        return rows_of(self.rendering, comments, url=self.url, can_comment=bool(self.work.comment_url))


def sheet_at_hand(work: Work, part: Part) -> Sheet:
    """For a page that must not wait, nor fail with the storage."""
    with suppress(StorageFailure):
        if part.is_at_hand:
            return sheet_made(work, part)
    return _pending(work, part)


def sheet_made(work: Work, part: Part, member: int = 0, *, as_source: bool = False) -> Sheet:
    if not part.is_waiting:
        with suppress(Busy):
            whole = part.rendering(as_source=as_source and not member)
            member = member or whole.first_to_read
            if not member:
                return Sheet(work, part, whole, as_source=as_source)
            return Sheet(work, part, part.rendering(member, as_source=as_source), member, as_source, whole)
    return _pending(work, part, member, as_source)


def _pending(work: Work, part: Part, member: int = 0, as_source: bool = False) -> Sheet:
    return Sheet(work, part, part.typed, member, as_source, is_pending=True)
