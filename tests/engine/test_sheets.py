import csv
import io
import math
from decimal import Decimal

import openpyxl
import pytest

from fairmark.sheets import reading, writing
from fairmark.sheets.numbers import numbers
from fairmark.sheets.reading import SheetError, Table, read_table
from fairmark.sheets.writing import csv_lines

PLAIN = 'name,grade\nZoë,7.5\n007,"8"\n'


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "marks"
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ["name", "grade"], ["same_as"])

    return read


def workbook(*rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    return book


def test_exported_text_never_runs_as_a_formula_and_numbers_stay_numbers():
    comments = ["=1+1", "+1 good", "-2 for style", "@author", 'Fine, "mostly"\nbut late']
    records = list(csv.reader(io.StringIO("".join(csv_lines([comment, -2] for comment in comments)))))
    assert records == [[f"'{comment}", "-2"] for comment in comments[:4]] + [[comments[4], "-2"]]


@pytest.mark.parametrize("text", [" =1+1", "\t=1", "\rx", "\n@a", "＝1"])
def test_a_formula_is_neutralised_behind_spaces_and_in_wide_characters(text):
    assert next(csv.reader(csv_lines([[text]]))) == [f"'{text}"]


def test_lines_are_written_as_rows_arrive():
    rows = iter([[None, Decimal("-2.50"), Decimal("1E+2"), -0.5, "a-b"], ["later"]])
    assert next(csv_lines(rows)) == ",-2.50,100,-0.5,a-b\r\n"
    assert list(rows) == [["later"]]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("cp1252"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        'sep=;\n"name";"grade"\n"Zoë";7,5\n"007";8\n;\n',
        "Marks, week 1\n\n Grade ,Notes, NAME,\n7.5,,Zoë \n\n 8,late,007,,,\n",
        workbook([], ["Marks"], [None, "Name", "Grade"], [None, "Zoë", 7.5], [], [None, "007", 8]),
    ],
)
def test_files_as_people_save_them_read_the_same(read, content):
    table = read(content)
    assert table.columns["name"] == ["Zoë", "007"]
    assert numbers(table, "grade") == [7.5, 8]


def test_a_number_used_as_an_id_in_a_workbook_has_no_decimals(read):
    table = read(workbook([], ["name", "grade", "Same as"], [1042, 8, 7]))
    assert table == Table("marks", [3], {"name": ["1042"], "grade": ["8"], "same_as": ["7"]})


def test_lines_are_those_of_the_file(read):
    assert read('Title\nname,grade\n"two\nlines",1\n\nc,2\n').lines == [3, 6]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column named name or grade"),
        ("name,score\na,1\n", "no column named grade"),
        ("name,grade,Grade\na,1,2\n", "two columns named grade"),
        ("name,grade\na,1\nb,7,5\n", "line 3: the row has more cells than the header"),
        ("name,grade,\na,1,late\nb,7,5\n", "line 3: the row has more cells than the header"),
        ("name,grade\na,\nb\n", "line 3: the row ends before its grade"),
        (workbook(["name", "grade"], ["a", "=3+4"]), "line 2: the grade '#formula without a value' is not"),
        ('name,grade\n"a,1\nb,2\n', "line 2: a quoted cell is not closed"),
        (b"PK\x03\x04 cut short", "cannot be opened as a workbook"),
        (b"\xd0\xcf\x11\xe0 cut short", "cannot be opened as a workbook"),
        (bytes(range(255)), "neither text nor a workbook"),
        (workbook(["name", "grade"], ["a", "#DIV/0!"]), "line 2: the grade '#DIV/0!' is not a number"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(SheetError, match=message):
        numbers(read(content), "grade")


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("MAX_ROWS", PLAIN, "more than 1 rows"),
        ("MAX_MEGABYTES", PLAIN * 50_000, "more than 1 MB"),
        ("MAX_MEGABYTES", workbook(*([f"{row}" + "x" * 30_000] for row in range(40))), "more than 1 MB"),
    ],
    ids=["rows", "bytes", "unpacked bytes"],
)
def test_a_file_past_a_limit_is_refused(read, monkeypatch, limit, content, message):
    monkeypatch.setattr(reading, limit, 1)
    with pytest.raises(SheetError, match=message):
        read(content)


def number(cell, top):
    return numbers(Table("marks", [2], {"grade": [cell]}), "grade", -5, top)[0]


@pytest.mark.parametrize(
    ("cell", "value"), [("7,125", 7.125), (".5", 0.5), ("−2", -2), ("７．５", 7.5), ("1e1", 10), ("", math.nan)]
)
def test_numbers_are_read_as_people_write_them(cell, value):
    assert number(cell, 10) == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize("cell", ["nan", "inf", "1e999", "1_0", "8/10", "85%", "A-", "1,000.5"])
def test_what_is_not_plainly_a_number_is_refused(cell):
    with pytest.raises(SheetError, match=r"line 2: the grade .* is not a number"):
        number(cell, 2000)


def test_a_comma_that_could_mean_thousands_is_not_guessed():
    with pytest.raises(SheetError, match=r"could be 1\.25 or 1250"):
        number("1,250", 2000)


def test_text_that_looks_like_a_workbooks_own_markup_stays_text():
    book = openpyxl.load_workbook(io.BytesIO(writing.workbook({"Grades": [("name",), ("<r>Ada & Ben</r>",)]})))
    assert book["Grades"]["A2"].value == "<r>Ada & Ben</r>"


@pytest.mark.parametrize("text", ["name,email,x\nИван,s0@u.example,9", "name,grade\n£5 ✓,1", "name,grade\nÑ,1\n王,2"])
def test_short_utf_8_is_never_taken_for_a_code_page(text):
    assert reading.decoded("marks", text.encode()) == (text, "utf_8")
