import django.db.models.deletion
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('courses', '0001_initial'),
        ('jobs', '0001_initial'),
        ('submissions', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='FinalScale',
            fields=[
                ('assignment', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='courses.assignment')),
                ('top', models.DecimalField(decimal_places=9, max_digits=13)),
            ],
        ),
        migrations.CreateModel(
            name='Regrade',
            fields=[
                ('submission', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='regrade', serialize=False, to='submissions.submission')),
                ('grade', models.DecimalField(decimal_places=9, max_digits=13)),
            ],
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('method', models.CharField(max_length=30, verbose_name='method')),
                ('created_at', models.DateTimeField(verbose_name='created at')),
                ('finished_at', models.DateTimeField(null=True, verbose_name='finished at')),
                ('parameters', models.JSONField(default=dict, verbose_name='parameters')),
                ('fingerprint', models.CharField(blank=True, max_length=64)),
                ('histogram', models.JSONField(default=list)),
                ('staff_gap', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('staff_gap_count', models.PositiveIntegerField(default=0)),
                ('shift', models.DecimalField(decimal_places=9, default=0, max_digits=13)),
                ('assignment', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='courses.assignment', verbose_name='assignment')),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='jobs.job', verbose_name='job')),
            ],
            options={
                'verbose_name': 'run',
                'verbose_name_plural': 'runs',
            },
        ),
        migrations.CreateModel(
            name='PrecisionUpdate',
            fields=[
                ('course', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='precision_update', serialize=False, to='courses.course')),
                ('requested_at', models.DateTimeField()),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='jobs.job')),
            ],
        ),
        migrations.CreateModel(
            name='Publication',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('top', models.DecimalField(decimal_places=9, max_digits=13)),
                ('points', models.JSONField()),
                ('letters', models.JSONField()),
                ('draft_key', models.CharField(max_length=64)),
                ('published_at', models.DateTimeField()),
                ('assignment', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='publications', to='courses.assignment')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='grading.run')),
            ],
        ),
        migrations.CreateModel(
            name='Result',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('place', models.PositiveIntegerField()),
                ('consensus', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('low', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('high', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('is_from_staff', models.BooleanField()),
                ('staff_comment', models.TextField(blank=True)),
                ('late_penalty', models.DecimalField(decimal_places=9, default=0, max_digits=13)),
                ('is_extended', models.BooleanField(default=False)),
                ('review_grade', models.DecimalField(decimal_places=9, max_digits=13)),
                ('rating', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('reviews_done', models.PositiveSmallIntegerField()),
                ('reviews_due', models.PositiveSmallIntegerField()),
                ('review_part', models.DecimalField(decimal_places=9, max_digits=13)),
                ('crowd_grade', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('student', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='courses.enrolment')),
                ('submission', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='submissions.submission')),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='results', to='grading.run')),
            ],
        ),
        migrations.CreateModel(
            name='RunInput',
            fields=[
                ('run', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='input', serialize=False, to='grading.run')),
                ('arrays', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Anchor',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('crowd_grade', models.DecimalField(decimal_places=9, max_digits=13)),
                ('final_grade', models.DecimalField(decimal_places=9, max_digits=13)),
                ('assignment', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='anchors', to='courses.assignment')),
                ('student', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='courses.enrolment')),
            ],
            options={
                'ordering': ['crowd_grade'],
                'constraints': [models.UniqueConstraint(fields=('assignment', 'crowd_grade'), name='one_anchor_per_grade')],
            },
        ),
        migrations.CreateModel(
            name='Letter',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.CharField(max_length=20)),
                ('least', models.DecimalField(decimal_places=9, max_digits=13)),
                ('assignment', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='letters', to='courses.assignment')),
            ],
            options={
                'ordering': ['-least'],
                'constraints': [models.UniqueConstraint(fields=('assignment', 'label'), name='each_letter_once')],
            },
        ),
        migrations.CreateModel(
            name='Grade',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('status', models.CharField(choices=[('graded', 'Graded'), ('overridden', 'Overridden'), ('pending', 'Still to come'), ('missing', 'Missing'), ('zero', 'Missing, counted as 0'), ('excused', 'Excused')], max_length=10)),
                ('consensus', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('crowd_grade', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('curved_grade', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('final_grade', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('letter', models.CharField(blank=True, max_length=20)),
                ('reason', models.TextField(blank=True)),
                ('shown_since', models.DateTimeField()),
                ('is_regraded', models.BooleanField(default=False)),
                ('is_current', models.BooleanField(default=True)),
                ('student', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='grades', to='courses.enrolment')),
                ('publication', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='grades', to='grading.publication')),
                ('result', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='grading.result')),
            ],
            options={
                'constraints': [models.UniqueConstraint(condition=models.Q(('is_current', True)), fields=('publication', 'student'), name='one_grade_per_student')],
            },
        ),
        migrations.CreateModel(
            name='Ruling',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('override', 'Give a final grade'), ('zero', 'Count the missing work as 0'), ('excused', 'Excuse from this assignment')], max_length=10)),
                ('grade', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('reason', models.TextField(blank=True)),
                ('assignment', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='rulings', to='courses.assignment')),
                ('student', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='rulings', to='courses.enrolment')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('assignment', 'student'), name='one_ruling_per_student'), models.CheckConstraint(condition=models.Q(models.Q(('grade__isnull', False), ('kind', 'override')), models.Q(models.Q(('kind', 'override'), _negated=True), ('grade__isnull', True)), _connector='OR'), name='override_has_grade')],
            },
        ),
        migrations.AddIndex(
            model_name='result',
            index=models.Index(fields=['run', 'place'], name='grading_res_run_id_106a67_idx'),
        ),
        migrations.AddConstraint(
            model_name='result',
            constraint=models.UniqueConstraint(fields=('run', 'student'), name='one_result_per_student'),
        ),
        migrations.AddConstraint(
            model_name='publication',
            constraint=models.UniqueConstraint(fields=('assignment', 'number'), name='one_publication_per_number'),
        ),
    ]
