"""Which column of a roster holds what."""

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from importlib.resources import files

type Columns = dict[str, int]  # for each field that the file has, its place in a row

_TITLES = tomllib.loads(files(__package__).joinpath("roster_titles.toml").read_text("utf-8"))
_QUALIFIERS = re.compile(
    r"\b(student(['’]?s)?|stu|official|primary|preferred|legal)\b"
    r"|\b(university|uni|campus|college|school|institution(al)?)\b(?! name)",
    re.IGNORECASE,
)
_REMARK = re.compile(r"\([^()\d]*\)\s*$")  # "Name (Last, First)", but not Canvas's assignment "Team (88101)"
_LONGEST_TITLE = 80


def folded(text: str) -> str:
    """Only the letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))))


def _listed(text: str) -> list[str]:
    return [_title(entry) for entry in text.split(",")]


def _title(text: str) -> str:
    return folded(text.replace("#", "number"))


_FIELDS = {
    title: (field, rank) for field, titles in _TITLES["columns"].items() for rank, title in enumerate(_listed(titles))
}
_NOT_STUDENTS = {
    title: set(_listed(one["values"])) for one in _TITLES["not_students"] for title in _listed(one["titles"])
}


def recognised(titles: Sequence[str]) -> Columns:
    found = sorted((meaning, place) for place, title in enumerate(titles) if (meaning := _meaning(title)))
    columns = {field: place for (field, _), place in reversed(found)}
    plain = [_title(title[:_LONGEST_TITLE]) for title in titles]
    if "canvasuserid" in plain and "userid" in plain:  # Canvas's groups, where that is the institution's id
        columns["student_id"] = plain.index("userid")
        if columns["login"] == columns["student_id"]:
            del columns["login"]
    if {"studentid", "studentsisid"} <= set(plain):  # Canvas's class roster report, where the first is its own
        columns["lms_id"] = plain.index("studentid")
    if "id" in plain and {"sisuserid", "sisloginid"} & set(plain):
        columns = with_canvas_id(columns, titles)
    return columns


def with_canvas_id(columns: Columns, titles: Sequence[str]) -> Columns:
    """In Canvas's gradebook, the column "ID" is Canvas's own."""
    for place, title in enumerate(titles):
        if folded(title) == "id":
            return {field: other for field, other in columns.items() if other != place} | {"lms_id": place}
    return columns


def not_student_values(titles: Sequence[str]) -> dict[int, set[str]]:
    """For each column such as Suspended or Role, the folded values that mark someone who is not a current student."""
    return {place: _NOT_STUDENTS[folded(title)] for place, title in enumerate(titles) if folded(title) in _NOT_STUDENTS}


def _meaning(title: str) -> tuple[str, int] | None:
    """The field, and the title's rank among those for that field."""
    if len(title) > _LONGEST_TITLE or "@" in title:
        return None
    bare = _REMARK.sub("", title)
    if meaning := _FIELDS.get(_title(title)) or _FIELDS.get(_title(bare)):
        return meaning
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", bare)  # StudentEmail, student_email
    if meaning := _FIELDS.get(_title(_QUALIFIERS.sub("", words))):
        return meaning[0], meaning[1] + len(_FIELDS)
    return None
