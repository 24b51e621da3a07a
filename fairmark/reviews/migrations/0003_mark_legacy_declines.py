from django.db import migrations
from django.db.models import Exists, OuterRef


def mark_legacy_declines(apps, schema_editor):
    """Release 0.1.0 counted a reviewer's first two declines, and any decline of work that another also declined."""
    declines = apps.get_model("reviews", "Review").objects.using(schema_editor.connection.alias).filter(state="declined")
    earlier = declines.filter(
        reviewer=OuterRef("reviewer"), assignment=OuterRef("assignment"), number__lt=OuterRef("number")
    )
    others = declines.filter(submission=OuterRef("submission")).exclude(pk=OuterRef("pk"))
    declines.filter(~Exists(earlier[1:]) | Exists(others)).update(is_legacy_decline=True)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0002_penalties_and_decline_rule")]

    operations = [migrations.RunPython(mark_legacy_declines, migrations.RunPython.noop)]
