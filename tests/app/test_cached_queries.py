"""Every cached query of the product, run beside its plain queryset on each call that a class's requests make."""

from collections import Counter
from datetime import timedelta
from importlib import import_module
from uuid import uuid4

import pytest
from django.db import transaction
from django.db.models import Model
from django.urls import reverse
from lxml import html

from fairmark.common.query_cache import CachedQuery
from fairmark.courses.models import Enrolment, Extension
from fairmark.grading.models import Ruling
from fairmark.viewer.models import LineComment
from tests.app.cohort import OPENS, api, browser, make_user, upload
from tests.app.scoring import fields_of, two_criteria
from tests.manual import CHECKOUT
from tests.uncached import run_uncached


def find_cached_queries():
    paths = [path for path in CHECKOUT.glob("fairmark/**/*.py") if "@cached_" in path.read_text()]
    modules = [import_module(".".join(path.relative_to(CHECKOUT).with_suffix("").parts)) for path in paths]
    return {value for module in modules for value in vars(module).values() if isinstance(value, CachedQuery)}


def serialize(value, ancestors=()):
    """Each field, annotation and selected relation, with its type. Deferred fields are absent."""
    if isinstance(value, list | tuple):
        return [serialize(item, ancestors) for item in value]
    if not isinstance(value, Model):
        return type(value), value
    if any(value is ancestor for ancestor in ancestors):
        return "cycle"
    attributes = vars(value) | value._state.fields_cache | {"_state": (value._state.db, value._state.adding)}
    return type(value), {name: serialize(item, (*ancestors, value)) for name, item in attributes.items()}


@pytest.fixture
def row_counts(monkeypatch):
    """Compares the two results of every call, and counts the rows of each query."""
    run_cached, row_counts = CachedQuery.__call__, Counter()

    def run_both(query, *arguments, **constants):
        built = query.build(*arguments, **constants)

        def read_updated_table():
            return serialize(list(built[0].model.objects.order_by("pk"))) if isinstance(built, tuple) else None

        with transaction.atomic():
            expected = serialize(run_uncached(query, *arguments, **constants)), read_updated_table()
            transaction.set_rollback(True)
        result = run_cached(query, *arguments, **constants)
        assert (serialize(result), read_updated_table()) == expected, query.__name__
        row_counts[query] += result if isinstance(result, int) else len(result)
        return result

    monkeypatch.setattr(CachedQuery, "__call__", run_both)
    return row_counts


def submit_review_through_page(cohort, student):
    client = browser(student)
    page = client.post(cohort.url("review-start"), follow=True)
    tree = html.fromstring(page.text)
    fields = fields_of(page, "comment") | {"comment": "Clear enough."}
    fields |= dict.fromkeys(tree.xpath("//@name[starts-with(., 'points_') or starts-with(., 'place_')]"), 1)
    for draft_count in (1, 2):
        assert client.post("/drafts/", fields | {"draft_count": draft_count}).status_code == 200
    assert client.post(page.request["PATH_INFO"], fields | {"draft_count": 3}).status_code == 302


@pytest.mark.slow
@pytest.mark.parametrize("is_constrained", [False, True], ids=["defaults", "sections, extensions and steering"])
def test_each_cached_query_matches_its_plain_queryset(make_cohort, clock, row_counts, is_constrained):
    cohort = make_cohort(13, reviews_within_section=is_constrained, steers_to_checks=is_constrained)
    first, *others = cohort.students
    two_criteria(cohort)
    Ruling.objects.create(assignment=cohort.assignment, student=others[0], kind=Ruling.Kind.EXCUSED)
    applicant = make_user("Invented Applicant")
    cohort.course.join_requests.create(user=applicant)
    if is_constrained:
        Enrolment.objects.filter(course=cohort.course).update(section="A")
        cohort.assignment.has_extensions = True
        cohort.assignment.save()
        reviews_close_at = cohort.assignment.reviews_close_at + timedelta(days=1)
        Extension.objects.create(assignment=cohort.assignment, student=first, reviews_close_at=reviews_close_at)
    for student in cohort.students:
        cohort.submit(student, "A proof.", upload("proof.txt"))
    for user in (applicant, first, others[0]):
        assert browser(user).get("/").status_code == 200
    assert browser(first).get(reverse("course", args=[cohort.course.pk])).status_code == 200

    clock.move_to(cohort.assignment.submissions_close_at)
    pending = others[1].pending_submissions.create(
        assignment=cohort.assignment, files=[], received_at=OPENS, is_late=False, expires_at=OPENS + timedelta(days=2)
    )
    assert api(others[1]).post(cohort.url("api-next-review")).status_code == 409
    assert browser(others[1]).get(cohort.url("assignment")).status_code == 200
    pending.delete()
    open_review = cohort.claim(first)
    LineComment.objects.create(review=open_review, key=uuid4(), position=0, member=0, first=1, last=1, text="Why?")
    assert browser(first).get(reverse("review", args=[open_review.pk])).status_code == 200
    assert api(first).get(f"/api/v1/reviews/{open_review.pk}/").status_code == 200
    for student in [*others, others[0]]:  # they overtake the open review
        clock.shift(timedelta(minutes=1))
        submit_review_through_page(cohort, student)
        assert browser(student).get(cohort.url("assignment")).status_code == 200

    queries = find_cached_queries()
    assert len(queries) > 20
    assert [query.__name__ for query in queries if not row_counts[query]] == []
