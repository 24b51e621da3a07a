"""Class lists as each system exports them, and as people then save them. The people are invented."""

import io
import subprocess
import sys

import openpyxl
import pytest
from click.testing import CliRunner

from fairmark.cli import main
from fairmark.sheets.reading import SheetError
from fairmark.sheets.roster import open_roster

FIELDS = ["name", "email", "student_id", "login", "lms_id", "section", "group"]
TEST_STUDENT = "0123456789abcdef" * 2 + "01234567"


def opened(content, sheet="", code_page=""):
    if isinstance(content, openpyxl.Workbook):
        content.save(saved := io.BytesIO())
        content = saved.getvalue()
    return open_roster("List", content.encode() if isinstance(content, str) else content, sheet, code_page)


def read(content):
    return ["|".join(getattr(person, field) for field in FIELDS).rstrip("|") for person in opened(content).people()]


def workbook(*rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    book.active = book.create_sheet("Class")
    for row in rows:
        book.active.append(row)
    return book


EXPORTS = {
    "canvas": (
        "Student,ID,SIS User ID,SIS Login ID,Section,Group (88)\n,,,,,Manual Posting\n    Points Possible,,,,,20\n"
        f'"Åberg, Inès",51,007,IAberg@uni.example,A and B,9\n"Student, Test",59,,{TEST_STUDENT},A,',
        "Inès Åberg|iaberg@uni.example|007|IAberg@uni.example|51|A and B",
    ),
    "canvas, names apart": (
        "\ufeffLastName;FirstName;ID;SIS Login ID;Integration ID;Root Account;Section;Essay (88)\n;;;;;;;Muted\n"
        f"    Mögliche Punkte;;;;;;;20,0\nÅberg;Inès;51;iaberg;x1;uni;A;9,5\nTestperson;;59;{TEST_STUDENT};;;A;",
        "Inès Åberg|||iaberg|51|A",
    ),
    "canvas without SIS": (
        'Student,ID,Section,Essay (88)\n    Points Possible,,,20\n"Åberg, Inès",51,A,9\n"Student, Test",59,A,',
        "Inès Åberg||||51|A",
    ),
    "canvas without SIS or assignments": (
        'Student,ID,Section\n    Points Possible,,\n"Åberg, Inès",51,A',
        "Inès Åberg||||51|A",
    ),
    "canvas groups": (
        "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\n"
        '"Åberg, Inès",51,007,iaberg,A,Red,73,g1',
        "Inès Åberg||007|iaberg|51|A|Red",
    ),
    "canvas groups without SIS": (
        'name,canvas_user_id,login_id,sections,group_name,canvas_group_id\n"Åberg, Inès",51,iaberg,A,,',
        "Inès Åberg|||iaberg|51|A",
    ),
    "moodle grades": (
        '"First name":Surname:"ID number":Institution:"Email address":Suspended:"Assignment: Essay (Real)"\n'
        "Inès:Åberg:007::iaberg@uni.example::-",
        "Inès Åberg|iaberg@uni.example|007",
    ),
    "blackboard": (
        '"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Essay [Total Pts: 20 Score] |41"\r\n'
        '"Date"\t"Inès"\t"idate"\t"007"\t""\r\n"Prof_PreviewUser"\t"A"\t"prof_previewuser"\t""\t""'.encode("utf-16"),
        "Inès Date||007|idate",
    ),
    "d2l": (
        "OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator\r\n#007,#iaberg,Åberg,Inès,#",
        "Inès Åberg||007|iaberg",
    ),
    "d2l, one key": ("Username,Essay Points Grade,End-of-Line Indicator\n#iaberg,,#", "|||iaberg"),
    "classroom": (
        'Last Name,First Name,Email Address,Team\nDate,,,"Sep 1, 2026"\nPoints,,,20\nÅberg,Inès,iaberg@uni.example,9',
        "Inès Åberg|iaberg@uni.example",
    ),
    "registrar": (
        "Class list;;;\nSection;01\n\n STUDENT NO. ;Student Name (Last, First);Advisor Email;Campus E-mail\n"
        '="007";King, Inès, Jr.;prof@uni.example; IKing@uni.example \n;;;\nTotal;1\nPrinted by a@uni.example'.encode(
            "cp1252"
        ),
        "Inès King Jr.|iking@uni.example|007",
    ),
    "a row for each section": (
        "ID,Email,Section\n007,a@uni.example,B\nID,Email,Section\n7,a@uni.example,A\n007,n/a,A",
        "|a@uni.example|007|||A and B",
    ),
    "many accents": ("Name,ID\nÑuño Çelik,1\nÑuño Çelik,1\nÑuño Çelik,1".encode("cp1252"), "Ñuño Çelik||1"),
    "a stray line": ("```\nID,Name\n007,Ada\n```", "Ada||007"),
    "no header": ('0070,"Åberg, Inès",iaberg@uni.example', "Inès Åberg|iaberg@uni.example|0070"),
    "unknown header": ("Wer,Post\nInès Åberg,iaberg@uni.example", "Inès Åberg|iaberg@uni.example"),
    "workbook": (
        workbook(["Class list"], [], [None, "EMPLID", "Name"], [None, 1042, "Åberg, Inès"]),
        "Inès Åberg||1042",
    ),
}


@pytest.mark.parametrize("system", EXPORTS)
def test_each_export_gives_its_one_student(system):
    content, person = EXPORTS[system]
    assert read(content) == [person]


@pytest.mark.parametrize(
    "header",
    [
        "Vorname,Nachname,ID-Nummer,E-Mail-Adresse,Gruppen",
        "Vorname,Name,Matrikelnummer,E-Mail,Gruppe",
        "Prénom,Nom,Numéro d’identification,Adresse de courriel,Groupes",
        "Nombre,Apellido(s),Número de ID,Dirección de correo,Grupos",
        "Nome,Sobrenome,Número de identificação,Endereço de e-mail,Grupos",
        "Nome,Cognome,Codice identificativo,Indirizzo email,Gruppi",
        "Voornaam,Achternaam,ID-nummer,E-mailadres,Groepen",
        "Имя,Фамилия,Индивидуальный номер,Адрес электронной почты,Группы",
        "名,姓,IDナンバー,メールアドレス,グループ",
        "Legal First Name,STUDENT_LAST_NAME,Student #,StudentEmail,Team",
        "Given name,Family name,University ID,Where to write,Project group",
    ],
)
def test_titles_in_other_languages_and_spellings(header):
    assert read(f"{header}\nAna María,Ruiz,007,ana@uni.example,Red") == ["Ana María Ruiz|ana@uni.example|007||||Red"]


def test_zeros_that_a_workbook_only_displays_are_kept():
    book = workbook(["Student ID", "Section"], [41207, 1])
    book.active["A2"].number_format, book.active["B2"].number_format = "0000000", "000"
    assert read(book) == ["||0041207|||001"]


def test_what_is_not_read_is_said():
    book = workbook(["Name", "Email", "Status"], ["Ada", "ada@uni.example", "Withdrawn"], ["Ben Li", None, "Enrolled"])
    other = book.create_sheet("Other")
    other["A1"], other["A2"] = "Email", "cy@uni.example"
    roster = opened(book)
    assert [person.not_a_student for person in roster.people()] == ["Status: Withdrawn"]
    assert roster.notes == [
        "Only the sheet “Class” was read, and not “Other”.",
        "Line 3 was left out, as it has no address, ID or username: “Ben Li Enrolled”.",
    ]
    assert opened(book, "Other").people()[0].email == "cy@uni.example"


def far_cell():
    book = workbook(["Email"], ["ada@uni.example"])
    book.active["XFD1048576"] = "stray"
    return book


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Name,Section\nAda,1", "never matched by name"),
        ("ID,Email\n1,a@uni.example\n1,b@uni.example", "lines 2 and 3: both have the student ID “1”, but not the same"),
        ("Name,Email\nAda Okoro,a@uni.example\nBen Li,a@uni.example", "but not the same name"),
        ("ID,Name\n1.23457E+11,Ada", "line 2: a spreadsheet has rounded the student ID"),
        ("Name,Email\nOkoro, Ada,a@uni.example", "line 2: the row has more cells"),
        ("Name,Email\nAda,ada@uni", "line 2: “ada@uni” is not a complete"),
        ("Name,Email\nAda,ada okoro@uni.example", "line 2: .* is not an email address"),
        ('Name,Email\nBen,b@uni.example\n"Ada,a@uni.example', "line 3: a quoted cell is not closed"),
        (f"Name,ID\nAda,{'7' * 255}", "longer than 254"),
        ("<html><td>a@uni.example</td></html>", "a web page"),
        ("Name,Email\n", "lists nobody"),
        (far_cell(), "far outside its table"),
        (b"x" * 30_000_001, "more than 30 MB"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "file",
)
def test_an_unusable_list_is_refused_with_the_cause(content, cause):
    with pytest.raises(SheetError, match=cause):
        read(content)


def test_command_prints_csv_without_loading_django(tmp_path):
    (path := tmp_path / "class.xls").write_bytes(EXPORTS["blackboard"][0])
    script = (
        "import sys; from fairmark.cli import main; main(standalone_mode=False); assert 'django' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", script, "roster", "check", path], capture_output=True, check=True)
    assert done.stdout.decode().splitlines() == [",".join(FIELDS), "Inès Date,,007,idate,,,"]


def test_command_names_a_fault_in_one_line(tmp_path):
    (path := tmp_path / "class.csv").write_text("Name,Email\nAda,ada@uni")
    result = CliRunner().invoke(main, ["roster", "check", str(path)])
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr == "Error: class.csv, line 2: “ada@uni” is not a complete email address.\n"


@pytest.mark.parametrize(
    ("code_page", "names"),
    [
        ("cp1252", ["Zoë Brändli", "Seán O’Neil", "Þórður Ólafsson", "ÉLODIE Lefèvre"]),
        ("mac_roman", ["Zoë Brändli", "José Núñez"]),
        ("cp1250", ["Łukasz Wałęsa", "Zofia Dąbrowska"]),
        ("cp1251", ["Пётр Иванов"]),
        ("cp932", ["山田 太郎", "佐藤 さくら"]),
        ("cp949", ["김민준", "이서연"]),
        ("gbk", ["王伟", "李娜", "张敏"]),
    ],
)
def test_excels_plain_csv_reads_in_the_alphabet_that_is_named(code_page, names):
    names = [*names, *["Ada Okoro"] * 60]
    text = "Name;ID\r\n" + "".join(f"{name};{number}\r\n" for number, name in enumerate(names, 1))
    roster = opened(text.encode(code_page), code_page=code_page)
    assert ([person.name for person in roster.people()], roster.notes) == (names, [])


def test_an_alphabet_is_not_assumed_in_silence():
    assert "It was read as Western European" in opened("Name,ID\nJiří Dvořák,71".encode("cp1250")).notes[0]
    assert opened("Name,ID\nJiří Dvořák,71").notes == opened("Name,ID\nAda,71").notes == []


def test_registrars_web_page_that_is_called_a_workbook():
    table = "<table><tr><th>ID<th>Name<tr><td>007<td><a href=x>&Aring;berg,<br>Inès</a>&nbsp;</table>"
    assert read(f"<html><table><tr><td>Fall</td><td>{table}</td></tr></table>") == ["Inès Åberg||007"]


def test_student_id_in_canvass_class_roster_report_is_canvass_own():
    text = "Student Name,Student ID,Student SIS ID,Email,Section Name\nAda Okoro,51,007,a@uni.example,A"
    assert read(text) == ["Ada Okoro|a@uni.example|007||51|A"]


def test_no_groups_is_not_a_group():
    assert read("ID,Groups\n1,No groups\n2,Red") == ["||1", "||2||||Red"]


def test_banners_words_for_dropping_are_known():
    people = opened("ID,Registration Status\n1,**Web Registered**\n2,Web Drop\n3,Course Withdrawal").people()
    assert [bool(person.not_a_student) for person in people] == [False, True, True]


def test_first_student_of_a_list_without_titles_is_not_lost():
    people = opened("Ada Okoro,A0041207\nBen Li,A0041208").people({"name": 0, "student_id": 1})
    assert [person.name for person in people] == ["Ada Okoro", "Ben Li"]
    assert opened("aokoro\nbli").notes == ["Line 1 was taken for the column titles: “aokoro”."]


@pytest.mark.parametrize("row", ["<tr><td><font>{}<td><b>Ada", "<font><tr><td><div>{}</td><td>Ada</td></tr>"])
def test_tags_left_open_lose_no_rows(row):
    page = "<table><tr><td>ID<td>Name" + "".join(map(row.format, range(1, 601)))
    assert read(page) == [f"Ada||{number}" for number in range(1, 601)]


def test_page_that_cannot_be_read_to_its_end_is_refused():
    with pytest.raises(SheetError, match="a web page"):
        read("<table><tr><td>ID<tr><td>1</table>" + "<table><tr><td>" * 300)
