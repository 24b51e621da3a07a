"""Writing a zip as it is sent, with paths that are safe on any system."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath

from fairmark.sheets.writing import Cell, csv_lines

NAME_BYTES = 80  # a few of these in a path stay within what Windows opens
DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)  # that Windows has in every folder


@dataclass(frozen=True)
class Entry:
    path: Sequence[str]  # folders and name, as people typed them
    chunks: Iterable[bytes]
    is_text: bool = True  # anything else is mostly compressed already


def text_entry(path: Sequence[str], text: str) -> Entry:
    return Entry(path, [text.encode()])


def csv_entry(name: str, rows: Iterable[Sequence[Cell]]) -> Entry:
    return Entry([name], (line.encode() for line in csv_lines(rows)))


class _Outbox(io.RawIOBase):
    """Holds what has been written until it is taken. It cannot seek, so zipfile never goes back."""

    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.held += data
        return len(data)

    def take(self) -> bytes:
        taken, self.held = bytes(self.held), bytearray()
        return taken


def zip_chunks(entries: Iterable[Entry], *, made_at: datetime) -> Iterator[bytes]:
    """If an entry fails, the directory at the end is never sent, so what arrived cannot pass for a whole archive."""
    outbox, taken = _Outbox(), set[str]()
    with zipfile.ZipFile(outbox, "w") as archive:
        for entry in entries:
            info = zipfile.ZipInfo(_free_path(entry.path, taken), made_at.timetuple()[:6])
            info.compress_type = zipfile.ZIP_DEFLATED if entry.is_text else zipfile.ZIP_STORED
            with archive.open(info, "w") as member:
                for chunk in entry.chunks:
                    member.write(chunk)
                    if outbox.held:
                        yield outbox.take()
    yield outbox.take()


def safe_name(name: str) -> str:
    """One part of a path. It cannot climb out of its folder, hide, or disguise its ending."""
    name = "".join(
        "_" if letter in '/\\:*?"<>|' or not letter.isprintable() else letter
        for letter in unicodedata.normalize("NFC", name)
    ).strip(". ")
    if len(name.encode()) > NAME_BYTES:
        ending = PurePosixPath(name).suffix[:10]
        name = (name.encode()[: NAME_BYTES - len(ending.encode())].decode(errors="ignore") + ending).rstrip(". ")
    return f"_{name}" if not name or DEVICES.match(name) else name


def _free_path(parts: Sequence[str], taken: set[str]) -> str:
    """Phones call every photo image.jpg, and some systems take IMAGE.jpg for the same file."""
    path = wanted = PurePosixPath(*map(safe_name, parts))
    copies = 1
    while str(path).casefold() in taken:
        copies += 1
        path = wanted.with_name(f"{wanted.stem} ({copies}){wanted.suffix}")
    taken.add(str(path).casefold())
    return str(path)
