"""A cached query returns what its plain queryset returns. It calls Django's compiler, so an upgrade can fail here."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection, transaction
from django.db.models import Count, F, Value
from django.db.models.signals import post_save, pre_save
from django.forms import model_to_dict

from fairmark.common.query_cache import cached_lookup, cached_select, cached_update, save_fields
from fairmark.courses.models import Assignment, Enrolment
from fairmark.courses.policy import Seat
from tests.app.cohort import Cohort


@pytest.fixture
def two(db, clock):
    return Cohort(clock, 2, top=Decimal("7.5")), Cohort(clock, 3, title="100% 'quoted' %s", allows_extra_reviews=True)


def values(row):
    return [(value, type(value)) for value in (getattr(row, one.attname) for one in row._meta.concrete_fields)]


@pytest.fixture(params=[cached_select, cached_lookup])
def prepare(request):
    return request.param


def test_models_come_with_their_relations_and_annotations(two, prepare, django_assert_num_queries):
    def build(seat):
        rows = Enrolment.objects.filter(course=seat.assignment.course_id).exclude(pk=seat.member.pk)
        return rows.select_related("course", "user", "record").annotate(work=Count("teams")).order_by("pk")

    def read(rows):
        return [(values(row), values(row.course), values(row.user), hasattr(row, "record"), row.work) for row in rows]

    once = prepare(build)
    for cohort in two:
        cohort.submit(cohort.students[1])
        seat = Seat(cohort.assignment, cohort.students[0])
        plain = read(build(seat))
        with django_assert_num_queries(1):
            assert read(once(seat)) == plain != []


@pytest.mark.parametrize(
    "name", ["id", "title", "opens_at", "top", "reviews_due", "allows_extra_reviews", "late_until"]
)
def test_every_kind_of_value_goes_in_and_comes_out(two, prepare, name):
    def build(value):
        return Assignment.objects.filter(**{name: value}).values_list("pk", name)

    once = prepare(build)
    for cohort in two:
        value = getattr(cohort.assignment, name)
        assert once(value) == list(build(value))
        assert (cohort.assignment.pk, value) in once(value)


def test_it_is_built_once_for_each_flag_and_constant(two):
    built = []

    @cached_select
    def titles(assignment, *, most):
        built.append(most)
        rows = Assignment.objects.order_by("title").values_list("title")
        return (rows if assignment.allows_extra_reviews else rows.filter(pk=assignment.pk))[:most]

    plain, extra = (cohort.assignment for cohort in two)
    for _ in range(2):
        assert titles(plain, most=2) == [(plain.title,)]
        assert titles(extra, most=2) == [(extra.title,), (plain.title,)]
        assert titles(extra, most=1) == [(extra.title,)]
    assert built == [2, 2, 1]


def test_a_tuple_is_filled_in_whatever_its_length(two, prepare):
    titled = prepare(lambda titles: Assignment.objects.filter(title__in=titles).order_by("-title").values_list("title"))
    first, second = (cohort.assignment.title for cohort in two)
    for titles in [(first,), (second,), (first, second), ("No such", second), (first,)]:
        assert titled(titles) == [(title,) for title in titles if title != "No such"]


def test_a_value_cannot_be_fixed_in_the_statement_by_mistake(two):
    assignment = two[0].assignment
    mistakes = [
        lambda one: Assignment.objects.filter(title=f"{one.title}"),
        lambda one: Assignment.objects.filter(title=Value(one.title, Assignment._meta.get_field("title"))),
        lambda one: Assignment.objects.filter(opens_at=one.schedule.opens_at),
        lambda one: Assignment.objects.all()[: one.reviews_due],
    ]
    for mistake in mistakes:
        with pytest.raises((TypeError, AttributeError)):
            cached_select(mistake)(assignment)


def test_an_update_changes_its_own_rows(two):
    add = cached_update(
        lambda one, more: (Assignment.objects.filter(pk=one.pk), {"reviews_due": F("reviews_due") + more})
    )
    assert [add(cohort.assignment, more) for cohort, more in zip(two, (0, 2), strict=True)] == [1, 1]
    assert [Assignment.objects.get(pk=cohort.assignment.pk).reviews_due for cohort in two] == [5, 7]


def test_saving_fields_stores_those_and_no_others(two):
    assignment, student = two[0].assignment, two[0].students[0]
    later = assignment.reviews_close_at + timedelta(microseconds=1)
    for top, late_until in [(Decimal("1.123456789"), later), (Decimal(3), None), (Decimal(4), later)]:
        assignment.top, assignment.late_until, assignment.title = top, late_until, "Not saved"
        save_fields(assignment, "top", "late_until")
        assert model_to_dict(Assignment.objects.get(pk=assignment.pk)) == model_to_dict(assignment) | {
            "title": "Induction"
        }
    for sections in (["é", "%s"], [], {"a": None}):
        student.only_sections = sections
        save_fields(student, "only_sections")
        assert Enrolment.objects.get(pk=student.pk).only_sections == sections


def test_nothing_listens_for_the_signals_that_saving_fields_leaves_out():
    assert not pre_save.receivers and not post_save.receivers


def test_a_statement_outlives_a_rollback_and_works_on_a_new_connection(transactional_db, clock):
    assignment = Cohort(clock, 0).assignment
    title = cached_lookup(
        lambda one: Assignment.objects.filter(pk=one.pk).exclude(title="5% '$1'").values_list("title")
    )
    with transaction.atomic():
        assert title(assignment) == [("Induction",)]
        transaction.set_rollback(True)
    assert title(assignment) == [("Induction",)]
    connection.close()
    assert title(assignment) == [("Induction",)]
