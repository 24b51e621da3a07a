"""What zip and tar archives have in common."""

import posixpath
from dataclasses import dataclass, replace
from enum import Enum, auto

from fairmark.cleaning.archives.clutter import clutter_in
from fairmark.cleaning.archives.renaming import new_paths
from fairmark.cleaning.kinds import is_text
from fairmark.cleaning.paths import is_local
from fairmark.cleaning.place import Place


class Sort(Enum):
    FILE = auto()
    FOLDER = auto()
    LINK = auto()  # its content is where it points


@dataclass(frozen=True)
class Member:
    """All that is kept of an entry: no owner, time or comment."""

    path: str
    content: bytes = b""
    sort: Sort = Sort.FILE
    is_executable: bool = False
    is_compressed: bool = True

    @property
    def mode(self) -> int:
        return 0o644 if self.sort is Sort.FILE and not self.is_executable else 0o755


def relative(path: str) -> str:
    """The path with nothing that leads out of the folder into which it is unpacked."""
    return posixpath.normpath("/" + path.replace("\\", "/")).lstrip("/")


def tidy(members: list[Member], place: Place) -> list[Member]:
    """The members of an archive as reviewers get them."""
    place, kept = place.in_archive(), []
    for member in members:
        if clutter := clutter_in(member.path):
            place.report.clutter.append(clutter)
        elif member.sort is Sort.LINK and _leads_out(member):
            place.report.clutter.append(member.path)
        elif member.path and (content := place.clean_inner(member.content, member.path)) is not None:
            kept.append(replace(member, content=content))
    sources = (member.content for member in kept if is_text(member.content))
    files = {member.path for member in kept if member.sort is not Sort.FOLDER}
    paths = new_paths([member.path for member in kept], files, sources, place)
    return [replace(member, path=path) for member, path in zip(kept, paths, strict=True)]


def _leads_out(link: Member) -> bool:
    target = posixpath.join(posixpath.dirname(link.path), link.content.decode(errors="replace"))
    return is_local(posixpath.normpath(target))
