import django.db.models.deletion
import fairmark.submissions.models
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('courses', '0001_initial'),
        ('jobs', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Copy',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('content', models.FileField(blank=True, upload_to=fairmark.submissions.models.storage_name)),
                ('size', models.PositiveBigIntegerField(null=True)),
                ('warnings', models.JSONField(default=list)),
                ('changes', models.JSONField(default=list)),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
            ],
        ),
        migrations.CreateModel(
            name='Submission',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_set_aside', models.BooleanField(default=False)),
                ('in_pool', models.BooleanField(default=True)),
                ('likely_reviews', models.IntegerField(default=0)),
                ('tiebreak', models.FloatField(default=fairmark.submissions.models.lot)),
                ('check_lot', models.FloatField(default=fairmark.submissions.models.lot)),
                ('is_steered_to', models.BooleanField(default=False)),
                ('assignment', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='submissions', to='courses.assignment', verbose_name='assignment')),
                ('team', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='submission', to='courses.team')),
            ],
        ),
        migrations.CreateModel(
            name='Version',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField(verbose_name='number')),
                ('text', models.TextField(blank=True, verbose_name='text')),
                ('digest', models.CharField(max_length=64)),
                ('received_at', models.DateTimeField(verbose_name='received at')),
                ('is_late', models.BooleanField(default=False)),
                ('sent_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='courses.enrolment', verbose_name='sent by')),
                ('submission', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='versions', to='submissions.submission', verbose_name='submission')),
            ],
            options={
                'verbose_name': 'version',
                'verbose_name_plural': 'versions',
            },
        ),
        migrations.AddField(
            model_name='submission',
            name='current',
            field=models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='submissions.version'),
        ),
        migrations.CreateModel(
            name='File',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveSmallIntegerField()),
                ('name', models.CharField(max_length=255)),
                ('size', models.PositiveBigIntegerField()),
                ('digest', models.CharField(max_length=64)),
                ('content', models.FileField(upload_to=fairmark.submissions.models.storage_name)),
                ('copy', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='files', to='submissions.copy')),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='files', to='submissions.version')),
            ],
            options={
                'ordering': ['position'],
            },
        ),
        migrations.AddConstraint(
            model_name='version',
            constraint=models.UniqueConstraint(fields=('submission', 'number'), name='one_version_per_number'),
        ),
        migrations.AddIndex(
            model_name='submission',
            index=models.Index(condition=models.Q(('in_pool', True)), fields=['assignment', 'likely_reviews', 'tiebreak'], name='next_to_review'),
        ),
        migrations.AddIndex(
            model_name='submission',
            index=models.Index(condition=models.Q(('in_pool', True)), fields=['assignment', 'likely_reviews', '-tiebreak'], name='next_for_the_imprecise'),
        ),
        migrations.AddIndex(
            model_name='submission',
            index=models.Index(condition=models.Q(('in_pool', True), ('is_steered_to', True)), fields=['assignment', 'likely_reviews', 'tiebreak'], name='next_to_steer_to'),
        ),
        migrations.AddConstraint(
            model_name='file',
            constraint=models.UniqueConstraint(fields=('version', 'position'), name='one_file_per_position'),
        ),
    ]
