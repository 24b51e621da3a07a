import django.db.models.deletion
import django.utils.timezone
import fairmark.courses.services.course
import fairmark.lti.hosts
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('courses', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='RegistrationLink',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(help_text='As its users know it, such as Canvas.', max_length=100, verbose_name='name')),
                ('hosts', models.TextField(help_text="One to a line, like https://lms.uni.example. Fairmark calls no others on this LMS's behalf. For hosted Canvas, add https://canvas.instructure.com and https://sso.canvaslms.com.", validators=[fairmark.lti.hosts.validate_hosts], verbose_name='hosts')),
                ('instructors_create_courses', models.BooleanField(default=False, help_text='Otherwise they need an account that may, or a course that they already teach here.', verbose_name='its instructors may create courses')),
                ('code', models.CharField(default=fairmark.courses.services.course.new_code, editable=False, max_length=32, unique=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name='created at')),
            ],
            options={
                'verbose_name': 'registration link',
                'verbose_name_plural': 'registration links',
            },
        ),
        migrations.CreateModel(
            name='Link',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('context_id', models.CharField(max_length=255)),
                ('title', models.CharField(max_length=200)),
                ('roster_url', models.CharField(blank=True, max_length=2000)),
                ('columns_url', models.CharField(blank=True, max_length=2000)),
                ('scopes', models.JSONField(default=list)),
                ('sync_asked_at', models.DateTimeField(null=True)),
                ('sync_tried_at', models.DateTimeField(null=True)),
                ('sync_outcome', models.TextField(blank=True)),
                ('sync_has_failed', models.BooleanField(default=False)),
                ('erased', models.JSONField(default=list)),
                ('course', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='lms_link', to='courses.course')),
            ],
            options={
                'verbose_name': 'linked course',
                'verbose_name_plural': 'linked courses',
            },
        ),
        migrations.CreateModel(
            name='Placement',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('column_url', models.CharField(blank=True, max_length=2000)),
                ('makes_column', models.BooleanField(default=False)),
                ('last_grade_id', models.BigIntegerField(default=0)),
                ('served_at', models.DateTimeField(null=True)),
                ('assignment', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='lms_placement', to='courses.assignment')),
                ('link', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='placements', to='lti.link')),
            ],
        ),
        migrations.CreateModel(
            name='Platform',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(help_text='As its users know it, such as Canvas.', max_length=100, verbose_name='name')),
                ('hosts', models.TextField(help_text="One to a line, like https://lms.uni.example. Fairmark calls no others on this LMS's behalf. For hosted Canvas, add https://canvas.instructure.com and https://sso.canvaslms.com.", validators=[fairmark.lti.hosts.validate_hosts], verbose_name='hosts')),
                ('instructors_create_courses', models.BooleanField(default=False, help_text='Otherwise they need an account that may, or a course that they already teach here.', verbose_name='its instructors may create courses')),
                ('issuer', models.CharField(help_text='Also called the platform ID.', max_length=255, verbose_name='issuer')),
                ('client_id', models.CharField(max_length=255, verbose_name='client ID')),
                ('deployment_ids', models.TextField(blank=True, help_text='One to a line. With none, every deployment of this client is accepted.', verbose_name='deployment IDs')),
                ('login_url', models.CharField(max_length=2000, validators=[fairmark.lti.hosts.validate_url], verbose_name='authentication URL')),
                ('token_url', models.CharField(max_length=2000, validators=[fairmark.lti.hosts.validate_url], verbose_name='access token URL')),
                ('keys_url', models.CharField(max_length=2000, validators=[fairmark.lti.hosts.validate_url], verbose_name='public keyset URL')),
                ('audience', models.CharField(blank=True, help_text='Only if it is not the access token URL.', max_length=2000, verbose_name='token audience')),
                ('is_active', models.BooleanField(default=True, help_text='Turn this off to stop launches and grades.', verbose_name='active')),
                ('keys', models.JSONField(default=list, editable=False)),
                ('keys_fetched_at', models.DateTimeField(editable=False, null=True)),
            ],
            options={
                'verbose_name': 'platform',
                'verbose_name_plural': 'platforms',
                'constraints': [models.UniqueConstraint(fields=('issuer', 'client_id'), name='one_platform_per_client')],
            },
        ),
        migrations.AddField(
            model_name='link',
            name='platform',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='links', to='lti.platform'),
        ),
        migrations.CreateModel(
            name='Launch',
            fields=[
                ('nonce', models.CharField(max_length=32, primary_key=True, serialize=False)),
                ('message', models.JSONField(null=True)),
                ('has_signed_in', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(db_index=True)),
                ('platform', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='lti.platform')),
            ],
            options={
                'verbose_name': 'launch',
                'verbose_name_plural': 'launches',
            },
        ),
        migrations.CreateModel(
            name='Identity',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('subject', models.CharField(help_text="The LMS's id for the person.", max_length=255, verbose_name='subject')),
                ('made_the_account', models.BooleanField(editable=False)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='lms_identities', to=settings.AUTH_USER_MODEL, verbose_name='user')),
                ('platform', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='identities', to='lti.platform', verbose_name='platform')),
            ],
            options={
                'verbose_name': 'identity',
                'verbose_name_plural': 'identities',
            },
        ),
        migrations.CreateModel(
            name='AccessToken',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('scope', models.CharField(max_length=100)),
                ('token', models.TextField()),
                ('expires_at', models.DateTimeField()),
                ('platform', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to='lti.platform')),
            ],
            options={
                'verbose_name': 'access token',
                'verbose_name_plural': 'access tokens',
            },
        ),
        migrations.CreateModel(
            name='Score',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('given', models.DecimalField(decimal_places=9, max_digits=13, null=True)),
                ('maximum', models.DecimalField(decimal_places=9, max_digits=13)),
                ('is_excused', models.BooleanField(default=False)),
                ('revision', models.PositiveIntegerField(default=0)),
                ('state', models.CharField(choices=[('queued', 'Queued'), ('sent', 'Sent'), ('failed', 'Failed'), ('nothing', 'Nothing')], max_length=10)),
                ('attempts', models.PositiveSmallIntegerField(default=0)),
                ('due_at', models.DateTimeField()),
                ('stamped_at', models.DateTimeField(null=True)),
                ('error', models.TextField(blank=True)),
                ('placement', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='scores', to='lti.placement')),
                ('student', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='lms_scores', to='courses.enrolment')),
            ],
        ),
        migrations.CreateModel(
            name='ToolKey',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kid', models.CharField(default=fairmark.courses.services.course.new_code, max_length=32, unique=True, verbose_name='key id')),
                ('private_jwk', models.JSONField()),
                ('public_jwk', models.JSONField(verbose_name='public key')),
                ('is_current', models.BooleanField(default=True, verbose_name='in use')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='created at')),
                ('published_until', models.DateTimeField(null=True, verbose_name='published until')),
            ],
            options={
                'verbose_name': 'signing key',
                'verbose_name_plural': 'signing keys',
                'constraints': [models.UniqueConstraint(condition=models.Q(('is_current', True)), fields=('is_current',), name='one_current_key')],
            },
        ),
        migrations.CreateModel(
            name='Member',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('subject', models.CharField(max_length=255)),
                ('role', models.CharField(choices=[('student', 'Student'), ('ta', 'Teaching assistant'), ('instructor', 'Instructor')], max_length=10)),
                ('person', models.JSONField(default=dict)),
                ('was_dropped', models.BooleanField(default=False)),
                ('seen_at', models.DateTimeField()),
                ('link', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='members', to='lti.link')),
                ('place', models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='lms_member', to='courses.enrolment')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('link', 'subject'), name='one_member_per_subject')],
            },
        ),
        migrations.AddConstraint(
            model_name='link',
            constraint=models.UniqueConstraint(fields=('platform', 'context_id'), name='one_link_per_context'),
        ),
        migrations.AddConstraint(
            model_name='identity',
            constraint=models.UniqueConstraint(fields=('platform', 'subject'), name='one_account_per_subject'),
        ),
        migrations.AddConstraint(
            model_name='accesstoken',
            constraint=models.UniqueConstraint(fields=('platform', 'scope'), name='one_token_per_scope'),
        ),
        migrations.AddIndex(
            model_name='score',
            index=models.Index(fields=['state', 'due_at'], name='lti_score_state_a11f97_idx'),
        ),
        migrations.AddConstraint(
            model_name='score',
            constraint=models.UniqueConstraint(fields=('placement', 'student'), name='one_lms_score_per_student'),
        ),
    ]
