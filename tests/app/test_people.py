"""The People page, and editing one person. The people are invented."""

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from fairmark.courses.services.course import course_create
from tests.app.cohort import words
from tests.app.registry import Registry


@pytest.fixture
def registry(make_cohort):
    registry = Registry(make_cohort(0).instructor)
    registry.add("Name,ID,Email,Section,Group\nAda Okoro,071,ada@uni.example,A,Red\nBen Li,072,ben@uni.example,B,")
    return registry


def test_list_shows_details_and_filters_by_section_id_and_standing(registry):
    def shown(**query):
        return [place.login[:4] for place in registry.get("people", **query).context["page"]]

    assert "ada@uni.example 071 A Red" in words(registry.get("people"))
    assert (shown(sort="-section"), shown(sort="-group")) == (["ben@", "ada@"], ["ada@", "ben@"])
    assert (shown(section="B"), shown(q="071")) == (["ben@"], ["ada@"])
    registry.post("person-drop", registry.place("ada@uni.example").pk)
    assert (shown(), shown(show="dropped")) == (["ben@"], ["ada@"])


def test_a_new_course_is_led_from_its_class_list_to_an_assignment(make_cohort):
    course = course_create(instructor=make_cohort(0).instructor.user, title="New", time_zone="UTC")
    registry = Registry(course.enrolments.get())
    assert "No students yet. Import a class list" in words(registry.get("people"))
    imported = registry.add("ada@uni.example")
    assert "Yet to join 1" in words(imported)
    assert reverse("assignment-create", args=[course.pk]) in imported.text


def test_correcting_an_address_ends_the_old_link(registry):
    link = registry.link("ada@uni.example")
    registry.post("person-edit", registry.place("ada@uni.example").pk, name="Ada O", email=" Okoro@Uni.example")
    assert registry.place("okoro@uni.example").name == "Ada O"
    assert Client().get(link).status_code == 404


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"email": "BEN@uni.example"}, "belongs to Ben Li"),
        ({"student_id": "072"}, "Student ID 072 belongs to Ben Li"),
        ({"email": "ada@uni"}, "not a complete email address"),
        ({"name": "Ada"}, "Keep an address, an ID or a username"),
        ({"email": "new@uni.example", "stamp": "of an older page"}, "This changed after you opened the page"),
    ],
)
def test_edit_that_would_confuse_people_is_refused(registry, values, cause):
    assert cause in words(registry.post("person-edit", registry.place("ada@uni.example").pk, **values))
    assert registry.students("email", "student_id")[0] == ("ada@uni.example", "071")


def test_assistant_is_limited_to_sections_and_stays_so_when_one_is_renamed(registry):
    ta = registry.course.enrolments.get(role="ta")
    assert "Sees only A" in words(registry.post("person-edit", ta.pk, name=ta.name, email=ta.email, only_sections="A"))
    registry.add("ID,Section\n071,C")
    assert 'value="A" id="id_only_sections_0" checked' in registry.get("person-edit", ta.pk).text
    assert "Only students are dropped" in words(registry.post("person-drop", ta.pk))


def test_erased_student_is_neither_listed_nor_restored(registry):
    place, now = registry.place("ada@uni.example"), timezone.now()
    registry.course.enrolments.filter(pk=place.pk).update(erased_at=now, dropped_at=now)
    assert "ada@" not in words(registry.get("people", show="dropped"))
    assert registry.post("person-restore", place.pk).status_code == 404
