"""Sorting and searching, which every table does in the same way. The people are invented."""

from contextlib import closing

import pytest
from django.db import connection
from django.db.models import Value
from django.template import RequestContext, Template
from django.urls import reverse
from lxml import html

from fairmark.accounts.models import User
from fairmark.common.searching import Folded, folded, having_words
from fairmark.common.sorting import sorted_list, sorted_query
from tests.app.cohort import OPENS, browser, make_user

NAMES = ["Zoe Weiß", "Élodie Roy", "de Vries", "Łukasz 100%", "Ирина Ёлкина", "王小明", "Νίκος Παππάς"]


@pytest.fixture
def people(db):
    return [
        User.objects.create(name=name, login=f"u{chr(97 + number)}@uni.example") for number, name in enumerate(NAMES)
    ]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("élodie", "Élodie Roy"),
        ("ROY ELODIE", "Élodie Roy"),
        ("E\u0301lodie ub@", "Élodie Roy"),
        ("weiss", "Zoe Weiß"),
        ("lukasz", "Łukasz 100%"),
        ("%", "Łukasz 100%"),
        ("елкина ИРИНА", "Ирина Ёлкина"),
        ("小明", "王小明"),
        ("ΝΙΚΟΣ", "Νίκος Παππάς"),
        ("royub", None),
        ("z_e", None),
    ],
)
def test_search_minds_neither_case_nor_accents(people, typed, found):
    rows = User.objects.filter(having_words(typed.split(), "name", "login"))
    assert [one.name for one in rows] == ([found] if found else [])


def test_the_admin_searches_in_the_same_way(people):
    page = browser(make_user("Root", is_admin=True)).get(reverse("admin:accounts_user_changelist"), {"q": "élodie"})
    assert [one.name for one in page.context["cl"].result_list] == ["Élodie Roy"]


@pytest.mark.parametrize(
    ("asked", "sort", "order"),
    [
        ("", "name", [2, 1, 3, 0]),
        ("password", "name", [2, 1, 3, 0]),
        ("-name", "-name", [0, 3, 1, 2]),
        ("seen", "seen", [1, 3, 2, 0]),
        ("-seen", "-seen", [2, 1, 3, 0]),
    ],
)
def test_missing_values_come_last_and_ties_keep_their_order(people, rf, asked, sort, order):
    for index, year in [(1, 2020), (2, 2021), (3, 2020)]:
        User.objects.filter(pk=people[index].pk).update(last_login=OPENS.replace(year=year))
    request, rows = rf.get("/", {"sort": asked}), User.objects.filter(name__in=NAMES[:4]).order_by("login")
    expected = [people[index] for index in order]
    in_order, named = sorted_query(request, rows, {"name": Folded("name"), "seen": "last_login"})
    assert (list(in_order), named) == (expected, sort)
    columns = {"name": lambda one: folded(one.name), "seen": lambda one: one.last_login}
    assert sorted_list(request, list(rows), columns) == (expected, sort)


def test_sorting_keeps_the_search_and_searching_keeps_the_sort(rf):
    source = """<table><tr>{% sort_header "name" "Name" %}{% sort_header "-grade" "Grade" "num" %}</tr></table>
        {% include "components/search.html" %}"""
    request = rf.get("/?q=ada&show=late&sort=name&page=3")
    page = html.fromstring(Template(source).render(RequestContext(request, {"sort": "name"})))
    assert page.xpath("//th/@aria-sort") == ["ascending", "none"]
    assert page.xpath("//th/a/@href") == ["?q=ada&show=late&sort=-name", "?q=ada&show=late&sort=-grade"]
    assert page.forms[0].form_values() == [("show", "late"), ("sort", "name"), ("q", "ada")]


@pytest.mark.postgres_only
def test_a_database_that_is_not_unicode_still_folds_ascii(db):
    with connection._nodb_cursor() as cursor:
        cursor.execute("CREATE DATABASE bare_bytes ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    with closing(connection.copy()) as bare:
        bare.settings_dict["NAME"] = "bare_bytes"
        query = User.objects.all().query
        text, values = query.get_compiler(connection=bare).compile(
            Folded(Value("De Vries É")).resolve_expression(query)
        )
        with bare.cursor() as cursor:
            cursor.execute(f"SELECT {text}", values)
            assert cursor.fetchone() == ("de vries É",)
