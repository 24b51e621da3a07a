"""New names for files and folders that are named after an author, unless the project needs the old ones."""

import itertools
import posixpath
import re
from collections.abc import Collection, Iterable

from fairmark.cleaning.names import Names
from fairmark.cleaning.place import Place

NEUTRAL = "submission"
_USES = r"\b(?:import|from|package|class|interface|module|mod|use|using|require|include\w*|input|source)\b[^\n]{0,80}"


def new_paths(paths: list[str], files: Collection[str], sources: Iterable[bytes], place: Place) -> list[str]:
    names, split = place.report.names, [path.split("/") for path in paths]
    parts = dict.fromkeys(itertools.chain.from_iterable(split))
    telling = [part for part in parts if names.found_in_path(part)]
    # Students name the outermost folder after themselves, so there even a short or common name counts.
    tops = {path[0] for path in split}
    if len(tops) == 1 and (top := tops.pop()) not in {*files, *telling} and names.taken_out_of(top) != top:
        telling.append(top)
    if not telling:
        return paths
    code = b"\n".join(sources).decode(errors="replace")
    file_names = {posixpath.basename(path) for path in files}
    taken = {part.lower() for part in parts}
    renamed: dict[str, str] = {}
    for part in telling:
        stem, ending = _stem_and_ending(part, names) if part in file_names else (part, "")
        if _is_used(stem, code):
            place.report.telling_paths.append(place.path_to(part))
            continue
        left = names.taken_out_of(stem)
        new = _unused(left if left and not names.found_in_path(left) else NEUTRAL, ending, taken, len(renamed) + 2)
        renamed[part] = new
        taken.add(new.lower())
        place.report.renamed.append(part)
    return ["/".join(renamed.get(part, part) for part in path) for path in split]


def _stem_and_ending(name: str, names: Names) -> tuple[str, str]:
    found = re.fullmatch(r"(.+?)((?:\.tar)?\.\w{1,8})", name)
    return (found[1], found[2]) if found and names.taken_out_of(found[2]) == found[2] else (name, "")


def _is_used(stem: str, code: str) -> bool:
    """Whether the text refers to the name as a path, or as a module or class."""
    if stem not in code:
        return False
    for found in re.finditer(rf"{re.escape(stem)}(?!\w)", code):
        before, after = code[max(0, found.start() - 100) : found.start()], code[found.end() : found.end() + 2]
        is_path = re.match(r"[/\\]|\.\w", after) or before.endswith("/")
        is_module = " " not in stem and re.search(rf"{_USES}\Z", before)
        if (is_path or is_module) and not before[-1:].isalnum():
            return True
    return False


def _unused(stem: str, ending: str, taken: Collection[str], first_number: int) -> str:
    numbered = (f"{stem}_{number}{ending}" for number in itertools.count(first_number))
    return next(name for name in itertools.chain([stem + ending], numbered) if name.lower() not in taken)
