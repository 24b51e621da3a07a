from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("courses", "0001_initial")]

    operations = [
        migrations.AddField(model_name="teammember", name="answers_seen_at", field=models.DateTimeField(null=True)),
    ]
