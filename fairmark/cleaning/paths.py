"""Paths on the author's computer, which documents keep for the files that they link to."""

import re

_LOCAL = re.compile(r"file:|[a-z]:[/\\]|[/\\]|\.\.[/\\]|~/", re.IGNORECASE)
_ON_DISK = re.compile(r"file:|[a-z]:[/\\]|\\\\\w|~/|/(Users|home)/", re.IGNORECASE)
_MEDIA = re.compile(r"\.(png|jpe?g|gif|bmp|tiff?|webp|hei[cf]|svg|[ew]mf|pdf|eps|mp[34]|mov)$", re.IGNORECASE)


def is_local(target: str) -> bool:
    return bool(_LOCAL.match(target))


def is_on_disk(target: str) -> bool:
    """Unlike "../a.png", which may be part of a project, and "\\frac", which is part of a formula."""
    return bool(_ON_DISK.match(target))


def names_a_file(label: str) -> bool:
    """Editors describe a picture by the file that it came from, unless the author does better."""
    return is_on_disk(label) or bool(_MEDIA.search(label))


def without_folders(target: str) -> str:
    """Only the last part of a local path. An address on the web is left alone."""
    return re.split(r"[/\\]", target.rstrip("/\\"))[-1] if is_local(target) else target
