from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Expression, F
from django_stubs_ext import StrOrPromise

from fairmark.common.http import Row
from fairmark.courses.models import Enrolment
from fairmark.sheets.writing import Cell, Verbatim

# Each student, their ids, and a cell for each item.
type Lines = Iterable[tuple[Enrolment, Sequence[str], Sequence[Cell]]]


@dataclass(frozen=True)
class Key:
    """A way in which an LMS finds a student."""

    name: str
    label: StrOrPromise
    header: str
    field: str  # of Enrolment
    is_guess: bool = False  # right only at some institutions, so never chosen unasked

    def ids(self) -> Sequence[F | Expression]:
        """What the file says to find a student by, a column each."""
        return [F(self.field)]


@dataclass(frozen=True)
class Item:
    """A column of the LMS's gradebook, as far as it is known."""

    title: str
    id: str = ""
    points: Decimal | None = None
    states_points: bool = False  # its header does, though perhaps not in a way that can be read
    takes_points: bool = True  # and not percentages or letters


class Format:
    name: str
    label: str
    keys: Sequence[Key]
    example: str  # of a header in the LMS's own export
    steps: StrOrPromise  # how to upload the file
    without_id: StrOrPromise = ""  # what befalls a column whose id is not given, if that needs saying
    excused: str | None = None  # its mark for that, if it has one
    reserved: Sequence[str] = ()  # headers that mean something else to the importer, besides the keys'
    quotes_all = False

    def read(self, written: str) -> Item:
        """What a pasted header or id says. The title is empty if it gives none."""
        return Item(written)

    def usable(self, title: str) -> str:
        """The title, changed as little as makes the importer take it for a title."""
        return title

    def header(self, item: Item) -> str:
        return item.title

    def rows(self, key: Key, items: Sequence[Item], lines: Lines) -> Iterator[Row]:
        yield key.header, *map(self.header, items)
        for _student, ids, cells in lines:
            yield *map(Verbatim, ids), *cells
