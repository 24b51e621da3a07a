"""The parts of a piece of work: its typed text and each of its files."""

from dataclasses import dataclass
from functools import cached_property

from django.core.files.storage import default_storage
from django.db.models.fields.files import FieldFile
from django.http import Http404
from django.utils.translation import gettext as _

from fairmark.submissions.downloads import ReviewerFile
from fairmark.submissions.models import Copy
from fairmark.viewer.rendering.kinds import PLAIN, TYPED
from fairmark.viewer.rendering.typed import as_typed
from fairmark.viewer.rendering.types import Order, Rendering
from fairmark.viewer.store import Source

MOST_PLAIN_BYTES = 100_000


@dataclass(frozen=True)
class Withholding:
    """What staff are told of a file that reviewers do not get."""

    causes: list[str]
    release_url: str  # if the reader may give reviewers the original


@dataclass(frozen=True)
class Part:
    position: int
    title: str
    name: str = TYPED  # its ending decides how it is shown
    source: Source | None = None
    text: str = ""
    size: int | None = None
    download: str = ""
    absence: str = ""  # why there is no source
    is_waiting: bool = False
    withholding: Withholding | None = None

    @cached_property
    def typed(self) -> Rendering:
        return as_typed(self.text)

    def rendering(self, member: int = 0, *, as_source: bool = False) -> Rendering:
        """This can take a second the first time, or raise `Busy`."""
        if self.source is None:
            return Rendering()
        if member and member > len(self.rendering().members):
            raise Http404
        if self.text and (as_source or not self.typed.has_source):
            return self.typed
        made = Rendering.from_json(self.source.fulfil(Order(self.name, member, as_source)))
        return self.typed if self.text and not made.blocks else made

    @property
    def is_at_hand(self) -> bool:
        """Whether a page can show it without waiting. Most files are left for the browser to ask for."""
        if self.source is None:
            return not self.is_waiting
        if self.text:
            return not self.typed.has_source or bool(self.source.kept(Order(self.name)))
        return self.source.is_plain

    def picture(self, member: int, number: int) -> bytes:
        numbers = self.rendering(member).pictures_from(number)
        if self.source is None or number not in numbers:
            raise Http404
        made = self.source.fulfil(*(Order(self.name, member, picture=each) for each in numbers))
        if not made:
            raise Http404
        return made


def typed_parts(folder: str, text: str) -> list[Part]:
    return [Part(0, _("Text"), source=Source(folder, text, text.encode), text=text)] if text.strip() else []


def file_part(folder: str, file: ReviewerFile, download: str) -> Part:
    if file.absence:
        return Part(file.position, file.name, absence=file.absence, is_waiting=file.state == Copy.State.WAITING)
    is_plain = file.name.endswith(PLAIN) and (file.size or 0) <= MOST_PLAIN_BYTES
    source = stored(folder, file.content, is_plain=is_plain)
    return Part(file.position, file.name, file.name, source, size=file.size, download=download)


def stored(folder: str, content: FieldFile, *, is_plain: bool = False) -> Source:
    name = str(content.name)

    def read() -> bytes:
        with default_storage.open(name) as stream:
            return bytes(stream.read())

    return Source(folder, name, read, is_plain)
