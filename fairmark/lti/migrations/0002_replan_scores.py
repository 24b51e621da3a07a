from django.db import migrations


def reset_last_grade_ids(apps, schema_editor):
    """Version 0.1.0 blanked the score of a student whom a later publication omitted. Make the sweep plan it again."""
    republished = apps.get_model("grading", "Publication").objects.filter(number__gt=1).values("assignment")
    apps.get_model("lti", "Placement").objects.filter(assignment__in=republished).update(last_grade_id=0)


class Migration(migrations.Migration):
    dependencies = [("grading", "0001_initial"), ("lti", "0001_initial")]

    operations = [migrations.RunPython(reset_last_grade_ids, migrations.RunPython.noop)]
