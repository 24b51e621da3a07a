"""What cleaning one upload did and found, and the words for its author."""

from dataclasses import dataclass, field

from fairmark.cleaning.limits import Budget
from fairmark.cleaning.names import Names, quoted
from fairmark.language import gettext as _
from fairmark.language import ngettext

LONGEST_PATH = 80
MOST_PLACES = 5


@dataclass
class Report:
    """Files are listed by their path inside the upload, which itself has the empty path."""

    name: str
    names: Names
    budget: Budget = field(default_factory=Budget)
    named: dict[str, list[str]] = field(default_factory=dict)
    uncleanable: list[str] = field(default_factory=list)
    locked: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)
    telling_paths: list[str] = field(default_factory=list)
    renamed: list[str] = field(default_factory=list)
    clutter: list[str] = field(default_factory=list)

    def warnings(self) -> list[str]:
        places = list(self.named)
        said = [
            _("%(file)s contains %(names)s.") % {"file": self._files([path]), "names": quoted(self.named[path])}
            for path in places[:MOST_PLACES]
        ]
        if rest := places[MOST_PLACES:]:
            said.append(_("A name or id is also in %(files)s.") % {"files": self._files(rest)})
        for paths, sentence in (
            (self.telling_paths, _not_renamed),
            (self.uncleanable, _not_cleaned),
            (self.locked, _locked),
            (self.damaged, _damaged),
        ):
            if paths:
                said.append(sentence(len(set(paths))) % {"files": self._files(paths)})
        return said

    def changes(self) -> list[str]:
        said = [_("Removed hidden details, such as who made it and when.")]
        if self.clutter:
            said.append(_("Left out %(files)s.") % {"files": _listed(self.clutter)})
        if self.renamed:
            said.append(_("Renamed %(files)s.") % {"files": _listed(self.renamed)})
        return said

    def _files(self, paths: list[str]) -> str:
        upload, inside = quoted([self.name]), [path for path in paths if path]
        return _("%(files)s in %(upload)s") % {"files": _listed(inside), "upload": upload} if inside else upload


def _not_renamed(count: int) -> str:
    return ngettext(
        "%(files)s is named after an author. We did not rename it: other files use it.",
        "%(files)s are named after an author. We did not rename them: other files use them.",
        count,
    )


def _not_cleaned(count: int) -> str:
    return ngettext(
        "We cannot clean %(files)s, so reviewers get it unchanged, with any name in its properties.",
        "We cannot clean %(files)s, so reviewers get them unchanged, with any name in their properties.",
        count,
    )


def _locked(count: int) -> str:
    return ngettext(
        "%(files)s is locked with a password, so reviewers get it unchanged, with any name in its properties.",
        "%(files)s are locked with a password, so reviewers get them unchanged, with any name in their properties.",
        count,
    )


def _damaged(count: int) -> str:
    return ngettext(
        "%(files)s is damaged and could not be cleaned, so reviewers do not get it.",
        "%(files)s are damaged and could not be cleaned, so reviewers do not get them.",
        count,
    )


def _listed(paths: list[str]) -> str:
    printable = ("".join(filter(str.isprintable, path)) for path in dict.fromkeys(paths))
    return quoted([path if len(path) <= LONGEST_PATH else f"…{path[-LONGEST_PATH:]}" for path in printable])
