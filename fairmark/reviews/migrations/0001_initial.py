import django.db.models.deletion
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('courses', '0001_initial'),
        ('submissions', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='ReviewerRecord',
            fields=[
                ('reviewer', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='record', serialize=False, to='courses.enrolment')),
                ('edge', models.FloatField()),
                ('finish_rate', models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name='StaffGrade',
            fields=[
                ('submission', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='staff_grade', serialize=False, to='submissions.submission')),
                ('grade', models.DecimalField(decimal_places=9, max_digits=13)),
                ('comment', models.TextField(blank=True)),
                ('grader', models.CharField(max_length=254)),
                ('graded_at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Review',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('number', models.PositiveSmallIntegerField(verbose_name='number')),
                ('state', models.CharField(choices=[('open', 'Under way'), ('submitted', 'Handed in'), ('declined', 'Declined'), ('withdrawn', 'Withdrawn')], default='open', max_length=10, verbose_name='state')),
                ('assigned_at', models.DateTimeField(verbose_name='assigned')),
                ('finished_at', models.DateTimeField(null=True, verbose_name='finished')),
                ('grade', models.DecimalField(decimal_places=9, max_digits=13, null=True, verbose_name='grade')),
                ('comment', models.TextField(blank=True, verbose_name='comment')),
                ('rank', models.PositiveSmallIntegerField(null=True, verbose_name='place')),
                ('rating', models.PositiveSmallIntegerField(null=True, verbose_name='rating')),
                ('is_helpful', models.BooleanField(default=False, verbose_name='found helpful')),
                ('report', models.TextField(blank=True, verbose_name='report')),
                ('reported_at', models.DateTimeField(null=True, verbose_name='reported')),
                ('is_hidden', models.BooleanField(null=True, verbose_name='hidden')),
                ('decline_reason', models.TextField(blank=True, verbose_name='reason for declining')),
                ('decline_accepted', models.BooleanField(default=False, verbose_name='decline accepted')),
                ('likelihood', models.PositiveSmallIntegerField()),
                ('revision', models.PositiveIntegerField(default=0)),
                ('assignment', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='reviews', to='courses.assignment', verbose_name='assignment')),
                ('reviewer', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='reviews', to='courses.enrolment', verbose_name='reviewer')),
                ('submission', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='reviews', to='submissions.submission', verbose_name='submission')),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='submissions.version')),
            ],
            options={
                'verbose_name': 'review',
                'verbose_name_plural': 'reviews',
            },
        ),
        migrations.CreateModel(
            name='Score',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('points', models.DecimalField(decimal_places=9, max_digits=13)),
                ('comment', models.TextField(blank=True)),
                ('criterion', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='courses.criterion')),
                ('review', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='scores', to='reviews.review')),
            ],
        ),
        migrations.AddIndex(
            model_name='review',
            index=models.Index(fields=['assignment', 'state', 'reviewer', 'revision'], name='reviews_rev_assignm_0345ba_idx'),
        ),
        migrations.AddIndex(
            model_name='review',
            index=models.Index(fields=['assignment', 'id'], name='reviews_rev_assignm_b250d3_idx'),
        ),
        migrations.AddIndex(
            model_name='review',
            index=models.Index(condition=models.Q(('is_helpful', True)), fields=['assignment'], name='found_helpful'),
        ),
        migrations.AddIndex(
            model_name='review',
            index=models.Index(condition=models.Q(('reported_at__isnull', False)), fields=['assignment', 'reported_at'], name='reported'),
        ),
        migrations.AddIndex(
            model_name='review',
            index=models.Index(fields=['submission', 'state'], name='reviews_rev_submiss_5d5c2c_idx'),
        ),
        migrations.AddIndex(
            model_name='review',
            index=models.Index(fields=['assignment', 'finished_at'], name='reviews_rev_assignm_7a7ee2_idx'),
        ),
        migrations.AddIndex(
            model_name='review',
            index=models.Index(condition=models.Q(('finished_at__isnull', False)), fields=['assignment', 'reviewer', 'finished_at'], name='finished_by'),
        ),
        migrations.AddIndex(
            model_name='review',
            index=models.Index(condition=models.Q(('likelihood__gt', 0), ('state', 'open')), fields=['assignment', 'assigned_at'], name='still_held'),
        ),
        migrations.AddConstraint(
            model_name='review',
            constraint=models.UniqueConstraint(fields=('submission', 'reviewer'), name='one_review_per_submission'),
        ),
        migrations.AddConstraint(
            model_name='review',
            constraint=models.UniqueConstraint(fields=('reviewer', 'assignment', 'number'), name='one_review_per_number'),
        ),
        migrations.AddConstraint(
            model_name='review',
            constraint=models.UniqueConstraint(condition=models.Q(('state', 'open')), fields=('assignment', 'reviewer'), name='one_open_review'),
        ),
        migrations.AddConstraint(
            model_name='review',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('grade__isnull', False), ('rank__isnull', False), ('state', 'submitted')), models.Q(models.Q(('state', 'submitted'), _negated=True), ('grade__isnull', True), ('rank__isnull', True)), _connector='OR'), name='graded_if_submitted'),
        ),
        migrations.AddConstraint(
            model_name='score',
            constraint=models.UniqueConstraint(fields=('review', 'criterion'), name='one_score_per_criterion'),
        ),
    ]
