from django.db import migrations


def replace_erased_text(apps, schema_editor):
    """Only erasure empties `digest`."""
    versions = apps.get_model("submissions", "Version").objects.using(schema_editor.connection.alias)
    versions.filter(digest="", text="This work has been erased.").update(text="This work is no longer available.")


class Migration(migrations.Migration):
    dependencies = [("submissions", "0002_draft_uploads")]

    operations = [migrations.RunPython(replace_erased_text, migrations.RunPython.noop)]
