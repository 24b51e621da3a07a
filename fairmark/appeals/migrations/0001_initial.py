import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('courses', '0001_initial'),
        ('grading', '0001_initial'),
        ('submissions', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Appeal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reason', models.TextField()),
                ('created_at', models.DateTimeField()),
                ('answer', models.TextField(blank=True)),
                ('new_grade', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('answered_by', models.CharField(blank=True, max_length=254)),
                ('answered_at', models.DateTimeField(null=True)),
                ('against', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='grading.grade')),
                ('assignment', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='appeals', to='courses.assignment')),
                ('student', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='courses.enrolment')),
                ('submission', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='submissions.submission')),
            ],
            options={
                'ordering': ['pk'],
                'indexes': [models.Index(fields=['assignment', 'student'], name='appeals_app_assignm_eff486_idx')],
                'constraints': [models.UniqueConstraint(condition=models.Q(('answered_at', None)), fields=('assignment', 'student'), name='one_open_appeal')],
            },
        ),
    ]
