import django.db.models.deletion
import fairmark.submissions.models
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('courses', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Sample',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('grade', models.DecimalField(decimal_places=9, max_digits=13)),
                ('points', models.JSONField(default=list)),
                ('comments', models.JSONField(default=list)),
                ('text', models.TextField(blank=True)),
                ('file', models.FileField(blank=True, upload_to=fairmark.submissions.models.storage_name)),
                ('file_name', models.CharField(blank=True, max_length=30)),
                ('reasons', models.TextField()),
                ('assignment', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='samples', to='courses.assignment')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Attempt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('grade', models.DecimalField(decimal_places=9, max_digits=13)),
                ('points', models.JSONField(default=list)),
                ('comments', models.JSONField(default=list)),
                ('comment', models.TextField()),
                ('created_at', models.DateTimeField()),
                ('student', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='courses.enrolment')),
                ('sample', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='attempts', to='practice.sample')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('sample', 'student'), name='one_attempt_per_sample')],
            },
        ),
    ]
