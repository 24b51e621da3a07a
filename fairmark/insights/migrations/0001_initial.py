import django.core.serializers.json
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('courses', '0001_initial'),
        ('grading', '0001_initial'),
        ('jobs', '0001_initial'),
        ('submissions', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Report',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('finished_at', models.DateTimeField(null=True)),
                ('fingerprint', models.CharField(blank=True, max_length=64)),
                ('findings', models.JSONField(default=dict)),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='jobs.job')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='reports', to='grading.run')),
            ],
        ),
        migrations.CreateModel(
            name='Flag',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('disagreement', 'Sharp disagreement'), ('constant', 'Constant grades'), ('copying', 'Copied comments'), ('haste', 'Done in seconds'), ('declining', 'Habitual declining'), ('favouring', 'Mutual favours')], max_length=20)),
                ('subject', models.TextField()),
                ('summary', models.TextField()),
                ('quote', models.TextField(blank=True)),
                ('evidence', models.JSONField()),
                ('more_evidence', models.PositiveIntegerField()),
                ('report', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='flags', to='insights.report')),
            ],
        ),
        migrations.CreateModel(
            name='ReviewerRecord',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('bias', models.FloatField(null=True)),
                ('scatter', models.FloatField(null=True)),
                ('done', models.PositiveIntegerField()),
                ('due', models.PositiveIntegerField()),
                ('completion', models.FloatField(null=True)),
                ('written', models.PositiveIntegerField()),
                ('helpful', models.PositiveIntegerField()),
                ('rated', models.PositiveIntegerField()),
                ('rating', models.FloatField(null=True)),
                ('report', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='reviewers', to='insights.report')),
                ('student', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='courses.enrolment')),
            ],
        ),
        migrations.CreateModel(
            name='Trial',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('settings', models.JSONField(encoder=django.core.serializers.json.DjangoJSONEncoder)),
                ('crowd_grade', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('final_grade', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('curve', models.JSONField(encoder=django.core.serializers.json.DjangoJSONEncoder)),
                ('basis', models.CharField(max_length=128)),
                ('finished_at', models.DateTimeField(null=True)),
                ('outcome', models.JSONField(default=dict)),
                ('assignment', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='trials', to='courses.assignment')),
                ('instructor', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='courses.enrolment')),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='jobs.job')),
            ],
        ),
        migrations.CreateModel(
            name='Move',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('before', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('after', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('change', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('place_before', models.PositiveIntegerField(null=True)),
                ('place_after', models.PositiveIntegerField(null=True)),
                ('student', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='courses.enrolment')),
                ('submission', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='submissions.submission')),
                ('trial', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='moves', to='insights.trial')),
            ],
        ),
    ]
