"""Partial indexes that version 0.1.0 created on SQLite are still used after an upgrade."""

from importlib import import_module
from uuid import uuid4

import pytest
from django.apps import apps
from django.db import connection

from fairmark.grading.models import Grade
from fairmark.submissions.models import Submission

migration = import_module("fairmark.grading.migrations.0003_rebuild_boolean_indexes")

POOL = Submission.objects.filter(assignment=uuid4(), in_pool=True)
QUERIES = {
    "one_grade_per_student": Grade.objects.filter(publication=1, student=1, is_current=True),
    "next_to_review": POOL.order_by("likely_reviews", "tiebreak"),
    "next_for_the_imprecise": POOL.order_by("likely_reviews", "-tiebreak"),
    "next_to_steer_to": POOL.filter(is_steered_to=True).order_by("likely_reviews", "tiebreak"),
}


@pytest.mark.sqlite_only
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("index_name", QUERIES)
def test_migration_makes_a_released_index_usable(index_name):
    with connection.cursor() as cursor:
        [(sql,)] = cursor.execute("SELECT sql FROM sqlite_master WHERE name = %s", [index_name]).fetchall()
        cursor.execute(f"DROP INDEX {index_name}")
        cursor.execute(sql.replace(" = 1", ""))
    assert index_name not in QUERIES[index_name].explain()

    with connection.schema_editor() as schema_editor:
        migration.rebuild_boolean_indexes(apps, schema_editor)

    assert index_name in QUERIES[index_name].explain()
