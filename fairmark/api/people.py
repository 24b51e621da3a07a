from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers

from fairmark.api.account import secret_link
from fairmark.api.bodies import Body, as_posted, valid
from fairmark.api.operations import ApiRequest, chosen, cleaned, operation, sent
from fairmark.api.paging import Search, page
from fairmark.api.shapes import CountSerializer, Row, one_of, texts
from fairmark.common.errors import Invalid
from fairmark.common.http import search_words
from fairmark.courses.archive import even_if_archived
from fairmark.courses.models import Enrolment, Role
from fairmark.courses.places import FIELDS
from fairmark.courses.policy import INSTRUCTORS, member_or_404
from fairmark.courses.sections import in_any_section
from fairmark.courses.selectors import named
from fairmark.courses.services import invitations
from fairmark.rosters.editing import person_update, student_drop
from fairmark.rosters.forms import PersonForm, StaffForm
from fairmark.rosters.selectors import LISTS, places_of
from fairmark.terms.erasing.student import student_erase
from fairmark.terms.forms import EraseForm
from fairmark.workflows.dropping import students_restore


class PersonSerializer(Row):
    role = one_of(Role)
    only_sections = texts(help_text="Those that a TA is limited to; empty for all.")
    has_joined = serializers.SerializerMethodField()
    link = serializers.SerializerMethodField(help_text="Their personal link, until they have used it.")

    class Meta:
        model = Enrolment
        fields = ["id", "role", "login", *FIELDS.values(), "only_sections", "dropped_at", "has_joined", "link"]

    def get_has_joined(self, place: Enrolment) -> bool:
        return place.user_id is not None

    def get_link(self, place: Enrolment) -> str | None:
        return secret_link(self.context["request"], "invitation", place.invite_code)


class PersonBody(Body):
    only_sections = texts(required=False, help_text="For a TA.")

    def get_fields(self) -> dict[str, Any]:
        details = {name: serializers.CharField(required=False, allow_blank=True) for name in FIELDS.values()}
        return details | super().get_fields()


class PeopleFilters(Search):
    role = serializers.ChoiceField(Role.values, required=False)
    show = serializers.ChoiceField(list(LISTS), required=False, help_text="Those `waiting` have not joined yet.")
    section = serializers.CharField(required=False, max_length=254)


@operation(lists=PersonSerializer, filters=PeopleFilters)
def listing(request: ApiRequest, course_id: UUID) -> dict[str, Any]:
    """Instructors: everyone who is or was in the course."""
    course, filters = member_or_404(request.user, course_id, INSTRUCTORS).course, chosen(request)
    places = places_of(course).filter(named(search_words(request)))
    if "role" in filters:
        places = places.filter(role=filters["role"])
    if "show" in filters:
        places = places.filter(LISTS[filters["show"]])
    if "section" in filters:
        places = places.filter(in_any_section("section", [filters["section"]]))
    return page(request, places)


@operation(takes=StaffForm, gives=CountSerializer)
def add_staff(request: ApiRequest, course_id: UUID) -> dict[str, int]:
    """Instructors: add staff, and count those who are new. Students come by a roster import."""
    course = member_or_404(request.user, course_id, INSTRUCTORS).course
    return {"count": invitations.people_invite(course=course, **cleaned(request))}


@operation(gives=PersonSerializer)
def read(request: ApiRequest, course_id: UUID, place_id: int) -> Enrolment:
    """Instructors: one person."""
    return _place(request, course_id, place_id)


@operation(takes=PersonBody, gives=PersonSerializer)
def edit(request: ApiRequest, course_id: UUID, place_id: int) -> Enrolment:
    """Instructors: change a person's details, or a TA's sections."""
    place, body = _place(request, course_id, place_id), sent(request)
    shown = PersonForm(None, place=place)
    if unfit := [name for name, value in body.items() if value and name not in shown.fields]:
        fault = _("%(name)s cannot have “%(field)s”, in their role and this course.")
        raise Invalid(fault % {"name": place, "field": unfit[0]}, field=unfit[0])
    form = PersonForm(as_posted({**shown.initial, **body}), place=place)
    only_sections = valid(form).get("only_sections", [])
    person_update(place, form.values(), only_sections=only_sections)
    return _place(request, course_id, place_id)


@operation()
def remove(request: ApiRequest, course_id: UUID, place_id: int) -> None:
    """Instructors: remove someone who has no work in the course."""
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    invitations.person_remove(_place(request, course_id, place_id), by=member)


@operation(gives=PersonSerializer)
def renew_link(request: ApiRequest, course_id: UUID, place_id: int) -> Enrolment:
    """Instructors: replace a personal link."""
    invitations.invitation_renew(_place(request, course_id, place_id))
    return _place(request, course_id, place_id)


@operation()
def drop(request: ApiRequest, course_id: UUID, place_id: int) -> None:
    """Instructors: drop a student. Their work is kept."""
    student_drop(_place(request, course_id, place_id), now=request.received_at)


@operation()
def restore(request: ApiRequest, course_id: UUID, place_id: int) -> None:
    """Instructors: bring back a student who was dropped."""
    place = _place(request, course_id, place_id)
    students_restore(place.course, [place])


@operation(takes=EraseForm)
@even_if_archived()
def erase(request: ApiRequest, course_id: UUID, student_id: int) -> None:
    """Instructors: erase a student's data for good. Confirm with their login."""
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    student = get_object_or_404(member.course.enrolments, pk=student_id, role=Role.STUDENT)
    body = sent(request)
    if not student.erased_at:
        valid(EraseForm(as_posted(body), student))
        student_erase(student, by=member, now=request.received_at)


def _place(request: ApiRequest, course_id: UUID, place_id: int) -> Enrolment:
    return get_object_or_404(places_of(member_or_404(request.user, course_id, INSTRUCTORS).course), pk=place_id)
