import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('courses', '0001_initial'),
        ('submissions', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='SelfAssessment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('points', models.JSONField()),
                ('criterion_comments', models.JSONField()),
                ('comment', models.TextField(blank=True)),
                ('saved_at', models.DateTimeField()),
                ('rubric', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='courses.rubric')),
                ('student', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='self_assessments', to='courses.enrolment')),
                ('submission', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='self_assessments', to='submissions.submission')),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='submissions.version')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('submission', 'student'), name='one_self_assessment_each')],
            },
        ),
    ]
