from django.db import migrations

INDEX_NAMES = {
    "grading.Grade": {"one_grade_per_student"},
    "submissions.Submission": {"next_to_review", "next_for_the_imprecise", "next_to_steer_to"},
}


def rebuild_boolean_indexes(apps, schema_editor):
    """SQLite uses a partial index only if a query repeats its condition.

    Django 5.2 wrote a boolean condition as `WHERE "flag"`, and Django 6.1 queries with `WHERE "flag" = 1`.
    """
    if schema_editor.connection.vendor != "sqlite":
        return
    for model_label, names in INDEX_NAMES.items():
        model = apps.get_model(model_label)
        for index in [*model._meta.indexes, *model._meta.constraints]:
            if index.name in names:
                schema_editor.execute(index.remove_sql(model, schema_editor), params=None)
                schema_editor.execute(index.create_sql(model, schema_editor), params=None)


class Migration(migrations.Migration):
    dependencies = [("grading", "0002_optional_review_grade_and_rules_at_close"), ("submissions", "0001_initial")]

    operations = [migrations.RunPython(rebuild_boolean_indexes, migrations.RunPython.noop)]
