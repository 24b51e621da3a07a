"""Importing class lists through the pages. The people are invented."""

import re
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F, Value
from django.test import Client
from django.test.utils import CaptureQueriesContext

from fairmark.accounts.models import User
from fairmark.courses.sections import share_a_section
from fairmark.reviews.models import Review
from fairmark.rosters.importing import KEPT_FOR
from fairmark.rosters.models import PreviewRow, RosterUpload
from fairmark.rosters.tasks import sweep
from fairmark.sheets.writing import workbook
from tests.app.cohort import browser, make_user, words
from tests.app.errands import form_of
from tests.app.registry import Registry
from tests.app.statements import statements_sent

HEADER = "Name,Student ID,Email,Section,Group\n"
ADA = "Ada Okoro,0071,ada@uni.example,01,Red\n"
BEN = "Ben Li,0072,ben@uni.example,01,Red\n"
CY = "Cy Roth,0073,cy@uni.example,02,Blue\n"
CLASS = HEADER + ADA + BEN + CY
NAMES = ["Ada Okoro", "Ben Li", "Cy Roth"]


@pytest.fixture
def registry(make_cohort):
    registry = Registry(make_cohort(0).instructor)
    registry.add(CLASS.encode())
    return registry


def everything(registry):
    return list(registry.course.enrolments.order_by("pk").values())


def test_preview_changes_nothing_and_confirming_twice_imports_once(make_cohort):
    registry = Registry(make_cohort(0).instructor)
    page = registry.preview(CLASS)
    assert "3 to add" in words(page)
    assert registry.students("name") == []

    assert "Imported: 3 added." in words(registry.confirm(page))
    assert "imported or discarded already" in words(registry.confirm(page))

    assert registry.students("login", "student_id", "section", "group")[0] == ("ada@uni.example", "0071", "01", "Red")
    assert registry.students("name") == NAMES
    assert not RosterUpload.objects.exists()


@pytest.mark.parametrize(
    "again",
    [CLASS, "ADA@uni.example", HEADER + BEN, "Student ID,Email,Section\n71,ada@uni.example,1", "ID,Group\n0071,Red"],
    ids=["same", "no other column", "part of the class", "saved by Excel", "groups"],
)
def test_importing_again_blanks_and_drops_nothing(registry, again):
    before = everything(registry)
    page = registry.preview(again)
    assert "0 to add, 0 to change" in words(page)
    assert "Nobody will be dropped" in words(page)
    registry.confirm(page)
    assert everything(registry) == before


def test_changes_are_shown_field_by_field_and_a_new_address_gets_a_new_link(registry):
    old_link, kept_link = registry.link("ada@uni.example"), registry.link("ben@uni.example")
    page = registry.preview(HEADER + "Ada Okoro,0071,okoro@uni.example,02,Red\nBen Li,0072,,01,\n")
    for change in ("Email address: ada@uni.example → okoro@uni.example", "Section: 01 → 02", "Group: Red → none"):
        assert change in words(page)

    registry.confirm(page)

    assert registry.students("email", "section", "group")[:2] == [
        ("okoro@uni.example", "02", "Red"),
        ("ben@uni.example", "01", ""),
    ]
    assert Client().get(old_link).status_code == 404
    assert registry.link("ben@uni.example") == kept_link


def test_new_address_moves_neither_a_held_place_nor_an_account(registry):
    ada, other = User.objects.create(login="ada@uni.example", name="Ada"), make_user("Secret Name")
    browser(ada).post(registry.link("ada@uni.example"))
    accounts = list(User.objects.order_by("pk").values("login", "name", "password"))

    page = registry.preview(f"Name,ID,Email\nAda Okoro,0071,{other.login}")
    assert "Secret Name" not in page.text + registry.confirm(page).text

    place = registry.place("ada@uni.example")
    assert (place.user, place.email, place.invite_code) == (ada, other.login, None)
    assert list(User.objects.order_by("pk").values("login", "name", "password")) == accounts


def test_import_never_looks_at_accounts(registry):
    page = registry.preview(make_user("Secret Name").login)
    with statements_sent() as queries:
        registry.confirm(page)
    assert not [query for query in queries if '"accounts_user"."login" ' in query.partition(" WHERE ")[2]]
    assert registry.students("user", "name")[-1] == (None, "")


@pytest.mark.parametrize(("drop", "left"), [("sections", ["Ada Okoro", "Cy Roth"]), ("everyone", ["Ada Okoro"])])
def test_absent_students_are_dropped_only_on_request_and_a_later_list_restores_them(registry, drop, left):
    registry.add(HEADER + ADA, drop=drop)
    assert registry.students("name") == left
    assert registry.course.enrolments.exclude(role="student").filter(dropped_at=None).count() == 2

    assert "restored" in words(registry.add(CLASS))
    assert registry.students("name") == NAMES


def test_dropping_by_import_returns_the_open_review_and_keeps_the_finished_one(make_cohort):  # R8
    cohort = make_cohort(4, reviews_due=2).start_reviewing()
    finished, begun = cohort.review(cohort.students[0]), cohort.claim(cohort.students[0])

    Registry(cohort.instructor).add("\n".join(student.login for student in cohort.students[1:]), drop="everyone")

    assert Review.objects.get(pk=finished.pk).state == Review.State.SUBMITTED
    assert not Review.objects.filter(pk=begun.pk, state=Review.State.OPEN).exists()
    assert cohort.submission_of(cohort.students[1]).is_set_aside is False
    assert browser(cohort.students[0]).get(cohort.url("assignment")).status_code == 404


def test_confirming_does_only_what_was_previewed(registry):
    page = registry.preview(HEADER + ADA + BEN, drop="everyone")
    registry.add("dee@uni.example")

    refused = registry.confirm(page)

    assert "Check this new preview" in words(refused)
    assert len(registry.students("name")) == 4
    assert "2 dropped" in words(registry.confirm(refused))


def test_staff_in_a_list_stay_as_they_are_and_a_teacher_can_be_left_out(registry):
    ta = registry.course.enrolments.get(role="ta")
    text = CLASS + f"Renamed,,{ta.login},09,\nProf Dee,,dee@uni.example,,\nEli Fox,0075,eli@uni.example,02,\n"
    assert words(registry.preview(text)).count("a teacher?") == 1

    registry.add(text, leave_out="email:dee@uni.example", drop="everyone")

    assert registry.students("name") == [*NAMES, "Eli Fox"]
    assert registry.course.enrolments.filter(pk=ta.pk, role="ta", name=ta.name, section="").exists()


def test_leaving_out_a_row_does_not_drop_its_person(registry):
    registry.add(CLASS.replace("Ben Li", "Ben Lee"), leave_out="email:ben@uni.example", drop="everyone")
    assert registry.students("name") == NAMES


def test_suspended_students_are_added_only_on_request(registry):
    text = "Email address,Suspended\ndee@uni.example,Yes\neli@uni.example,"
    assert "1 added" in words(registry.add(text))
    assert "1 added" in words(registry.add(text, with_marked="on"))
    assert registry.students("login")[3:] == ["eli@uni.example", "dee@uni.example"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("0072,ada@uni.example", "belongs to Ada Okoro (ada@uni.example). The student ID “0072” belongs to Ben Li"),
        ("72,ada@uni.example", "The student ID “72” belongs to Ben Li"),
        ("0071,new@uni.example\n,ada@uni.example", "This row and line 3 both belong to Ada Okoro"),
    ],
)
def test_rows_that_name_two_people_are_refused(registry, rows, cause):
    before = everything(registry)
    page = registry.add(f"ID,Email\n{rows}\n0099,zed@uni.example", drop="everyone")
    assert "Nothing was imported" in words(page)
    assert "Line 2" in words(page)
    assert cause in words(page)
    assert everything(registry) == before


@pytest.mark.parametrize(
    ("doubt", "text", "field", "value"),
    [
        ("zeros", "Student ID,Group\n71,Green", "group", "Green"),
        ("handle", "Last Name,First Name,Username\nOkoro,Ada,ada", "lms_login", "ada"),
        ("unlike", "Name,ID,Email\nZed Quinn,0071,zed@uni.example", "name", "Zed Quinn"),
        ("unlike", "Name,ID,Email\nAda Okoro,9999,ada@uni.example", "student_id", "9999"),
    ],
)
def test_a_likeness_neither_merges_nor_duplicates_unasked(registry, doubt, text, field, value):
    before = everything(registry)
    assert "Settle the rows" in words(registry.add(text))
    assert everything(registry) == before

    registry.add(text, **{doubt: "same"})

    assert registry.students(field)[0] == value
    assert len(registry.students("name")) == 3
    assert "71" not in registry.students("student_id")


def test_people_are_never_matched_by_name(registry):
    text = "Name,Username\nAda Okoro,u123"
    registry.add(text, namesake="same")
    assert registry.students("lms_login") == ["", "", ""]
    registry.add(text, namesake="new")
    assert registry.students("name", "login")[3] == ("Ada Okoro", "u123")


def test_canvas_login_does_not_replace_a_given_address(registry):
    registry.add('Student,ID,SIS User ID,SIS Login ID,Section\n"Okoro, Ada",5,0071,U71@uni.example,01')
    assert registry.students("email", "lms_login", "lms_id")[0] == ("ada@uni.example", "U71@uni.example", "5")


def test_a_username_that_equals_an_id_is_another_person(registry):
    registry.add("Name,Username,Student ID\nDee Park,500,\nEli Fox,,500")
    assert registry.students("login")[3:] == ["500", "500-2"]


def test_unknown_columns_can_be_mapped(registry):
    page = registry.preview("Wer;Kennung\nDee Park;0074")
    assert "has no column that is known" in words(page)
    assert "Kennung: 0074" in words(page)

    registry.add("Wer;Kennung\nDee Park;0074", column_name="0", column_student_id="1")

    assert registry.students("name", "student_id", "login", "email")[3] == ("Dee Park", "0074", "0074", "")


def test_bad_input_is_explained_and_pasted_text_is_kept(registry):
    page = registry.preview("dee@uni.example\neli(at)uni.example")
    assert "line 2" in words(page)
    assert "eli(at)uni.example</textarea>" in page.text
    assert "cannot be opened as a workbook" in words(registry.preview(b"PK\x03\x04 cut short"))
    assert "one of the two" in words(registry.post("roster-upload"))
    assert "<script>" not in registry.preview("Name,ID\n<script>x,<script>1").text


def test_abandoned_list_is_deleted(registry, clock):
    registry.preview(CLASS)
    sweep()
    assert RosterUpload.objects.exists()
    clock.shift(KEPT_FOR + timedelta(seconds=1))
    sweep()
    assert not RosterUpload.objects.exists()


def test_queries_do_not_grow_with_the_class(make_cohort):
    def queries(size):
        registry = Registry(make_cohort(0).instructor)
        rows = [f"P{n} Q{n},{n + 1},p{n}@uni.example,A,\n" for n in range(size * 2)]
        registry.add(HEADER + "".join(rows[:size]))
        with CaptureQueriesContext(connection) as made:
            registry.add(HEADER + "".join(rows[size // 2 :]).replace(",A,", ",B,"), drop="everyone")
        return len(made)

    assert queries(4) == queries(30)


@pytest.mark.parametrize(("name", "alphabet"), [("Jiří Dvořák", "cp1250"), ("山田 太郎", "cp932")])
def test_instructor_chooses_the_alphabet_of_a_file_that_does_not_name_it(make_cohort, name, alphabet):
    registry = Registry(make_cohort(0).instructor)
    content = f"Name,ID\n{name},71".encode(alphabet)
    assert f'<option value="{alphabet}"' in registry.preview(content).text
    registry.add(content, alphabet=alphabet, table="/unknown")
    assert registry.students("name") == [name]


def test_columns_that_were_chosen_for_one_sheet_do_not_carry_over_to_another(make_cohort):
    registry = Registry(make_cohort(0).instructor)
    book = workbook({"A": [("Name", "ID"), ("Ada Okoro", "71")], "B": [("ID", "Name"), ("72", "Ben Li")]})
    shown = form_of(registry.preview(book), "table")
    page = registry.preview(book, **shown | {"sheet": "B"})
    registry.client.post(page.wsgi_request.path, form_of(page, "confirm"))
    assert registry.students("name", "student_id") == [("Ben Li", "72")]


def test_a_long_preview_is_paged_and_searched_without_reading_the_file_and_keeps_its_ticks(make_cohort):
    registry = Registry(make_cohort(0).instructor)
    rows = "".join(f"Élève {number},p{number}@uni.example\n" for number in range(60))
    path = registry.preview(f"Name,Email\n{rows}", leave_out="email:p0@uni.example").wsgi_request.path
    RosterUpload.objects.update(data=b"")

    assert "Show all 59" in words(registry.client.get(path))
    last = words(registry.client.get(path, {"show": "added", "page": 2}))
    assert ("p51@" in last, "p50@" in last) == (True, False)
    found = registry.client.get(path, {"q": "eleve 37"})
    assert re.findall(r"Line \d+", words(found)) == ["Line 39"]

    RosterUpload.objects.update(data=f"Name,Email\n{rows}".encode())
    assert "59 added" in words(registry.client.post(path, form_of(found, "confirm"), follow=True))
    assert not PreviewRow.objects.exists()


def test_student_in_two_sections_is_in_each(make_cohort):
    registry = Registry(make_cohort(0).instructor)
    sections = ["A (1)", "A (1) and B", "C, A (1), and B", "A (1)0", "BA (1)", ""]
    registry.add("ID,Section\n" + "".join(f'{number},"{one}"\n' for number, one in enumerate(sections, 1)))
    listed = registry.get("people", section="A (1)").context["page"]
    assert [place.section for place in listed] == sections[:3]

    places = registry.course.enrolments.filter(role="student").order_by("pk").values_list("section", flat=True)
    assert list(places.filter(share_a_section(F("section"), Value("A (1)")))) == sections[:3]
    assert list(places.filter(share_a_section(F("section"), Value("A (1) and B")))) == sections[:3]
    assert list(places.filter(share_a_section(F("section"), Value("")))) == [""]


@pytest.mark.parametrize(
    ("first", "second", "doubt"),
    [
        ("Name,Username\nAda Okoro,0071", "Name,Student ID\nAdaeze Okoro,0071", "handle"),
        ("s0071@uni.example", "Name,Student ID\nAda Okoro,S0071", "handle"),
        ('Name,ID\n"Okoro, Ada M.",0071', "Ada Okoro <ada@uni.example>", "namesake"),
        ("Name,ID\nAda Okoro,0071", "Name,ID\nBen Li,71", "namesake"),
        ("Ada Okoro <mail@okoro.example>", "Ben Li <mail@li.example>", "namesake"),
    ],
)
def test_second_systems_list_neither_doubles_a_student_nor_merges_strangers(make_cohort, first, second, doubt):
    registry = Registry(make_cohort(0).instructor)
    registry.add(first)
    assert list(registry.preview(second).context["parts"]) == [doubt]
