from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="user",
            name="claimed_email",
            field=models.CharField(blank=True, db_index=True, default="", editable=False, max_length=254),
        ),
    ]
