"""Where in an upload a cleaner is at work."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from fairmark.cleaning.limits import TooLarge, require_shallow
from fairmark.cleaning.report import Report


class Locked(Exception):
    """The file needs a password."""


class Uncleanable(Exception):
    """There is no cleaner for this kind of file."""


@dataclass(frozen=True)
class Place:
    report: Report
    cleaner: Callable[[bytes, Place], bytes]  # of any kind of file
    path: str = ""
    depth: int = 0
    archives: int = 0

    def path_to(self, name: str) -> str:
        return "/".join(filter(None, [self.path, name]))

    def in_archive(self) -> Place:
        require_shallow(archives=self.archives + 1)
        return replace(self, archives=self.archives + 1)

    def inside(self, name: str = "") -> Place:
        require_shallow(archives=self.archives, depth=self.depth + 1)
        return replace(self, path=self.path_to(name), depth=self.depth + 1)

    def clean_inner(self, data: bytes, name: str) -> bytes | None:
        """Clean a file that this one holds. A damaged one gives None, and does not cost the author all the rest."""
        try:
            return self.cleaner(data, self.inside(name))
        except TooLarge, MemoryError, ImportError:
            raise
        except Exception:  # parsers fail in every way on damaged input
            self.report.damaged.append(self.path_to(name))
            return None

    def read(self, text: str, *, is_prose: bool = True) -> None:
        """Look for the authors in text that reviewers will get."""
        if found := self.report.names.found_in(text, is_prose=is_prose):
            self.report.named[self.path] = list(dict.fromkeys([*self.report.named.get(self.path, []), *found]))
