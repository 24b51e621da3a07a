"""Damaged files: a reader either reads one or says what is wrong. FUZZ_EXAMPLES=20000 searches afresh, for longer."""

import gzip
import io
import os
import tarfile
from contextlib import suppress

import pytest
import time_machine
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fairmark.analysis.review_files import read_course
from fairmark.cleaning.inspection import inspect
from fairmark.cleaning.limits import TooLarge
from fairmark.sheets.reading import SheetError
from fairmark.sheets.roster import open_roster
from fairmark.sheets.writing import workbook
from fairmark.viewer.rendering.orders import fulfil
from fairmark.viewer.rendering.types import Order
from tests.engine.made_files import cleaned, photo, unzipped, zipped

LONGER = int(os.environ.get("FUZZ_EXAMPLES", 0))
fuzz = settings(
    max_examples=LONGER or 100,
    derandomize=not LONGER,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

ROSTER = [
    ["Student", "ID", "SIS User ID", "SIS Login ID", "Email", "Section", "Role"],
    ["Okoro, Sam", 17, "0041277", "sokoro", "sam@uni.example", "A", "Student"],
    ["Zoë Ng", 18, "0041278", "zng", "zoe@uni.example", "B", "Teacher"],
]
REVIEWS = [
    [
        "assignment",
        "submission",
        "reviewer",
        "grade",
        "text",
        "rating",
        "rank",
        "order",
        "same_as",
        "out_of",
        "practice",
    ],
    ["hw1", "s1", "r1", 7.5, "Clear", 3, 1, 1, "s2", 10, 0],
    ["hw1", "s2", "r1", 4, "Gaps", 5, 2, 2, "", 10, 0],
    ["hw2", "s1", "r2", 9, "", "", "", "", "", 20, 1],
]
STAFF = [["assignment", "submission", "grade"], ["hw1", "s1", 8], ["hw2", "s1", 15]]
AWKWARD = ["", *' ",;\t\n\r\0@<>=²٣İ\ufeff\u2028', "-1", "nan", "inf", "1e999", "7,5", "1/0", "5%", "9" * 5000]
AWKWARD += ["Email", "Name", "grade", "a@b", "<td>", '<td colspan="999999999">']
words = st.sampled_from(AWKWARD) | st.text(max_size=6)
pieces = st.binary(max_size=4) | st.sampled_from([b"\xff" * 4, bytes(4), *(word.encode() for word in AWKWARD)])


@st.composite
def damaged(draw, data):
    for _ in range(draw(st.integers(0, 4))):
        at, piece = draw(st.integers(0, 9_999)) % (len(data) + 1), draw(pieces)
        data = data[:at] + piece + data[at + draw(st.sampled_from([len(piece), len(piece), 0, 9])) :]
    return data


@st.composite
def damaged_inside(draw, archive):
    """With right checksums, so that the damage reaches whatever reads the member."""
    members = unzipped(archive)
    path = draw(st.sampled_from(sorted(path for path in members if "theme" not in path and "docProps" not in path)))
    return zipped(members | {path: draw(damaged(members[path]))})


@st.composite
def saved_as_anything(draw, table):
    table = [list(row) for row in table]
    for _ in range(draw(st.integers(0, 4))):
        row = draw(st.sampled_from(table))
        row[draw(st.integers(0, len(row) - 1))] = draw(words)
    form = draw(st.sampled_from([",", ";", "\t", "xlsx", "page"]))
    if form == "xlsx":
        book = workbook({"Sheet": table})
        return draw(damaged(book) | damaged_inside(book))
    if form == "page":
        text = "<table>" + "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) for row in table) + "</table>"
    else:
        text = "\r\n".join(form.join(f'"{cell}"' if form in str(cell) else str(cell) for cell in row) for row in table)
    return draw(damaged(text.encode(draw(st.sampled_from(["utf-8", "utf-16", "cp1252"])), "replace")))


def tarred():
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        entry = tarfile.TarInfo("lab/é.py")
        entry.size = 4
        archive.addfile(entry, io.BytesIO(b"pass"))
    return out.getvalue()[:2560]


FILES = {"lab/a.py": "pass", "b.png": photo("PNG"), "c.zip": zipped({"d.gif": photo("GIF")}), "e.tiff": photo("TIFF")}
ARCHIVES = [*(zipped(FILES, method) for method in (0, 8, 12, 14)), zipped({"a.zip": zipped({"b": ""})}), tarred()]
archives = st.one_of(
    *map(damaged, [*ARCHIVES, gzip.compress(tarred(), mtime=0)]),
    damaged_inside(ARCHIVES[1]),
    damaged(tarred()).map(gzip.compress),
)


@pytest.fixture(scope="module", autouse=True)
def same_bytes_each_time():
    with time_machine.travel(1_800_000_000, tick=False):  # zips and workbooks hold the time
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzed")


@pytest.mark.slow
@fuzz
@given(saved_as_anything(ROSTER) | damaged(b'"Okoro, Sam" <sam@uni.example>; zoe@uni.example\nAl Bo al@uni.example'))
def test_class_list(data):
    with suppress(SheetError):
        for person in open_roster("class", data).people():
            assert person.email or person.student_id or person.login or person.lms_id
            for value in (person.name, person.email, person.student_id, person.login, person.section):
                assert len(value.encode()) < 1024  # it can be stored, on PostgreSQL too
                assert "\0" not in value


@fuzz
@given(saved_as_anything(REVIEWS), st.none() | saved_as_anything(STAFF))
def test_review_files(folder, reviews, staff):
    (folder / "reviews").write_bytes(reviews)
    (folder / "staff").write_bytes(staff or b"")
    with suppress(SheetError):
        for one in read_course(folder / "reviews", folder / "staff" if staff else None, 0, 10).course.rounds:
            assert all(0 <= grade <= one.top < float("inf") for grade in one.grade)


@fuzz
@given(archives)
def test_archive(data):
    with suppress(TooLarge):
        inspect(data)
    result = cleaned(data, "lab.zip")
    assert result.content is not None or result.warnings
    if result.content and result.content != data and result.content.startswith(b"PK\x03\x04"):
        assert not any(path.startswith("/") or ".." in path.split("/") for path in unzipped(result.content))
    assert fulfil(Order("lab.zip"), data)
