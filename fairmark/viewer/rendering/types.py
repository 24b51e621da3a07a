import json
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from fairmark.language import gettext as _

QUOTE_CHARACTERS = 200
PICTURES_AT_ONCE = 4


class CannotShow(Exception):
    """The message tells the reader why."""


@dataclass
class Block:
    """The least that can be commented on: a line, a paragraph, a page. It covers lines `first` to `last`."""

    first: int
    last: int
    style: str  # code, text, prose, output or picture
    html: str = ""
    quote: str = ""  # how it begins, as plain text
    size: list[int] | None = None  # of its picture, which is numbered `first`
    place: str = ""  # what to call it, if not by its number
    own_number: int | None = None  # what stands beside it, if it has a `place`

    def __post_init__(self) -> None:
        self.quote = self.quote.strip()[:QUOTE_CHARACTERS]


@dataclass
class Member:
    """A file in a zip."""

    path: str
    size: int


@dataclass
class Rendering:
    blocks: list[Block] = field(default_factory=list)
    unit: str = "line"  # what the blocks' numbers count: line, page, paragraph or picture
    has_source: bool = False  # it is formatted, and can also be read as it was typed
    members: list[Member] = field(default_factory=list)
    note: str = ""  # what is left out, or why there is nothing

    @property
    def first_to_read(self) -> int:
        """The number of the member that a zip opens at, or 0 if this is no zip."""

        def rank(number: int) -> tuple[bool, bool]:
            member = self.members[number - 1]
            name = member.path.rpartition("/")[2].lower()
            return not member.size or name.startswith("."), not name.startswith("readme")

        return min(range(1, len(self.members) + 1), key=rank, default=0)

    def pictures_from(self, number: int) -> list[int]:
        """The numbers of the next few pictures, which one process draws together."""
        return [block.first for block in self.blocks if block.size and block.first >= number][:PICTURES_AT_ONCE]

    def to_json(self) -> bytes:
        return json.dumps(self, default=vars).encode()

    @classmethod
    def from_json(cls, stored: bytes) -> Self:
        fields = json.loads(stored)
        fields["blocks"] = [Block(**block) for block in fields["blocks"]]
        fields["members"] = [Member(**member) for member in fields["members"]]
        return cls(**fields)


class Order(NamedTuple):
    """What is wanted of a file: its `Rendering` as JSON, or one picture of it."""

    name: str
    member: int = 0  # which file of a zip, from 1
    as_source: bool = False
    picture: int = 0

    def refusal(self, reason: str) -> bytes:
        return b"" if self.picture else Rendering(note=" ".join([reason, _("Download it instead.")])).to_json()
