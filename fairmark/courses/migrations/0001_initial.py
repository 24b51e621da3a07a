import django.db.models.deletion
import django.db.models.functions.text
import django.db.models.lookups
import django.utils.timezone
import uuid
from decimal import Decimal
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Assignment',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('title', models.CharField(max_length=200, verbose_name='title')),
                ('instructions', models.TextField(blank=True, verbose_name='instructions')),
                ('opens_at', models.DateTimeField(verbose_name='opens')),
                ('submissions_close_at', models.DateTimeField(verbose_name='submissions close')),
                ('reviews_close_at', models.DateTimeField(verbose_name='reviews close')),
                ('published_at', models.DateTimeField(blank=True, null=True, verbose_name='published')),
                ('grace_minutes', models.PositiveSmallIntegerField(default=0, verbose_name='minutes of grace')),
                ('late_until', models.DateTimeField(blank=True, null=True, verbose_name='late work until')),
                ('late_percent', models.PositiveSmallIntegerField(default=10, verbose_name='daily penalty')),
                ('team_size', models.PositiveSmallIntegerField(default=1, verbose_name='largest team')),
                ('students_form_teams', models.BooleanField(default=False, verbose_name='students form teams')),
                ('reviews_within_section', models.BooleanField(default=False, verbose_name='reviews within sections')),
                ('only_authors_review', models.BooleanField(default=False, verbose_name='only authors review')),
                ('has_self_assessment', models.BooleanField(default=False, verbose_name='self-assessment')),
                ('top', models.DecimalField(decimal_places=9, default=Decimal('10'), max_digits=13, verbose_name='top grade')),
                ('reviews_due', models.PositiveSmallIntegerField(default=5, verbose_name='reviews by each student')),
                ('review_percent', models.PositiveSmallIntegerField(default=25, verbose_name='weight of reviewing')),
                ('rating_percent', models.PositiveSmallIntegerField(default=0, verbose_name='weight of ratings')),
                ('appeal_days', models.PositiveSmallIntegerField(default=7, verbose_name='days to appeal')),
                ('has_practice', models.BooleanField(default=False)),
                ('has_extensions', models.BooleanField(default=False)),
                ('allows_extra_reviews', models.BooleanField(default=False, verbose_name='extra reviews')),
                ('check_percent', models.PositiveSmallIntegerField(default=15, verbose_name='spot checks')),
                ('steers_to_checks', models.BooleanField(default=False, verbose_name='steering to spot checks')),
                ('method', models.CharField(max_length=30, verbose_name='method')),
                ('review_grade_method', models.CharField(max_length=30, verbose_name='review grade')),
                ('shifts_to_staff', models.BooleanField(default=False, verbose_name='shift to staff')),
            ],
            options={
                'verbose_name': 'assignment',
                'verbose_name_plural': 'assignments',
                'ordering': ['reviews_close_at', 'submissions_close_at', 'id'],
            },
        ),
        migrations.CreateModel(
            name='Course',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('title', models.CharField(max_length=200, verbose_name='title')),
                ('time_zone', models.CharField(max_length=64, verbose_name='time zone')),
                ('join_code', models.CharField(blank=True, editable=False, max_length=32, null=True, unique=True)),
                ('is_demo', models.BooleanField(default=False, editable=False, verbose_name='demo')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name='created')),
                ('archived_at', models.DateTimeField(blank=True, editable=False, null=True)),
            ],
            options={
                'verbose_name': 'course',
                'verbose_name_plural': 'courses',
            },
        ),
        migrations.CreateModel(
            name='DuesAtClose',
            fields=[
                ('assignment', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='courses.assignment')),
                ('closed_at', models.DateTimeField()),
                ('lowered', models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name='AuditEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('actor', models.CharField(max_length=420)),
                ('action', models.TextField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('assignment', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='audit_entries', to='courses.assignment')),
            ],
        ),
        migrations.AddField(
            model_name='assignment',
            name='course',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='assignments', to='courses.course', verbose_name='course'),
        ),
        migrations.CreateModel(
            name='Enrolment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('student', 'Student'), ('ta', 'Teaching assistant'), ('instructor', 'Instructor')], max_length=10, verbose_name='role')),
                ('name', models.CharField(blank=True, max_length=150, verbose_name='name')),
                ('login', models.CharField(max_length=254, verbose_name='login')),
                ('invite_code', models.CharField(blank=True, editable=False, max_length=32, null=True, unique=True)),
                ('dropped_at', models.DateTimeField(blank=True, null=True, verbose_name='dropped')),
                ('erased_at', models.DateTimeField(blank=True, editable=False, null=True)),
                ('email', models.CharField(blank=True, max_length=254, verbose_name='email address')),
                ('student_id', models.CharField(blank=True, max_length=254, verbose_name='student ID')),
                ('lms_login', models.CharField(blank=True, max_length=254, verbose_name='username')),
                ('lms_id', models.CharField(blank=True, max_length=254, verbose_name='Canvas ID')),
                ('section', models.CharField(blank=True, max_length=254, verbose_name='section')),
                ('section_key', models.GeneratedField(db_persist=True, expression=models.Case(models.When(models.Q(django.db.models.lookups.GreaterThan(django.db.models.functions.text.StrIndex(models.F('section'), models.Value(', and ')), 0), django.db.models.lookups.GreaterThan(django.db.models.functions.text.StrIndex(models.F('section'), models.Value(' and ')), 0), django.db.models.lookups.GreaterThan(django.db.models.functions.text.StrIndex(models.F('section'), models.Value(', ')), 0), _connector='OR'), then=models.Value(', ')), default=models.F('section'), output_field=models.CharField()), output_field=models.CharField(max_length=254))),
                ('group', models.CharField(blank=True, max_length=254, verbose_name='group')),
                ('only_sections', models.JSONField(blank=True, default=list)),
                ('barred', models.ManyToManyField(blank=True, to='courses.enrolment')),
                ('course', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='enrolments', to='courses.course', verbose_name='course')),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='enrolments', to=settings.AUTH_USER_MODEL, verbose_name='account')),
            ],
            options={
                'verbose_name': 'enrolment',
                'verbose_name_plural': 'enrolments',
            },
        ),
        migrations.CreateModel(
            name='Extension',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('submissions_close_at', models.DateTimeField(null=True)),
                ('reviews_close_at', models.DateTimeField()),
                ('personal_reviews_close_at', models.DateTimeField(null=True)),
                ('granted_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('assignment', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='extensions', to='courses.assignment')),
                ('student', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='extensions', to='courses.enrolment')),
            ],
        ),
        migrations.CreateModel(
            name='JoinRequest',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('course', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='join_requests', to='courses.course')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='join_requests', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Rubric',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_one_grade', models.BooleanField(default=True)),
                ('min_feedback', models.PositiveSmallIntegerField(default=0)),
                ('staff_notes', models.TextField(blank=True)),
                ('model_answer', models.TextField(blank=True)),
                ('course', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='rubrics', to='courses.course')),
            ],
        ),
        migrations.CreateModel(
            name='Criterion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveSmallIntegerField()),
                ('title', models.CharField(max_length=200)),
                ('description', models.TextField(blank=True)),
                ('top', models.DecimalField(decimal_places=9, max_digits=13)),
                ('weight', models.DecimalField(decimal_places=3, default=Decimal('1'), max_digits=7)),
                ('level_rows', models.JSONField(default=list)),
                ('rubric', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='criteria', to='courses.rubric')),
            ],
            options={
                'ordering': ['position'],
            },
        ),
        migrations.AddField(
            model_name='assignment',
            name='rubric',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='courses.rubric'),
        ),
        migrations.CreateModel(
            name='Team',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(blank=True, max_length=254)),
                ('is_penalty_waived', models.BooleanField(default=False)),
                ('assignment', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='teams', to='courses.assignment')),
                ('former_students', models.ManyToManyField(related_name='former_teams', to='courses.enrolment')),
            ],
        ),
        migrations.CreateModel(
            name='TeamMember',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('assignment', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='team_members', to='courses.assignment')),
                ('student', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='memberships', to='courses.enrolment')),
                ('team', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='members', to='courses.team')),
            ],
        ),
        migrations.AddField(
            model_name='team',
            name='students',
            field=models.ManyToManyField(related_name='teams', through='courses.TeamMember', to='courses.enrolment'),
        ),
        migrations.AddIndex(
            model_name='enrolment',
            index=models.Index(fields=['course', 'role', 'dropped_at', 'name'], name='courses_enr_course__bf2286_idx'),
        ),
        migrations.AddIndex(
            model_name='enrolment',
            index=models.Index(fields=['course', 'section_key'], name='courses_enr_course__dd87d2_idx'),
        ),
        migrations.AddConstraint(
            model_name='enrolment',
            constraint=models.UniqueConstraint(fields=('user', 'course'), name='one_place_per_account'),
        ),
        migrations.AddConstraint(
            model_name='enrolment',
            constraint=models.UniqueConstraint(fields=('course', 'login'), name='one_place_per_address'),
        ),
        migrations.AddConstraint(
            model_name='extension',
            constraint=models.UniqueConstraint(fields=('student', 'assignment'), name='one_extension_per_student'),
        ),
        migrations.AddConstraint(
            model_name='extension',
            constraint=models.CheckConstraint(condition=models.Q(('submissions_close_at__lte', models.F('reviews_close_at'))), name='extension_in_order'),
        ),
        migrations.AddConstraint(
            model_name='joinrequest',
            constraint=models.UniqueConstraint(fields=('course', 'user'), name='one_request_per_account'),
        ),
        migrations.AddConstraint(
            model_name='criterion',
            constraint=models.UniqueConstraint(fields=('rubric', 'position'), name='one_criterion_per_position'),
        ),
        migrations.AddConstraint(
            model_name='criterion',
            constraint=models.CheckConstraint(condition=models.Q(('top__gt', 0), ('weight__gt', 0)), name='criterion_counts'),
        ),
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(fields=['reviews_close_at'], name='courses_ass_reviews_95997f_idx'),
        ),
        migrations.AddConstraint(
            model_name='assignment',
            constraint=models.CheckConstraint(condition=models.Q(('opens_at__lte', models.F('submissions_close_at')), ('submissions_close_at__lte', models.F('reviews_close_at'))), name='dates_in_order'),
        ),
        migrations.AddConstraint(
            model_name='assignment',
            constraint=models.CheckConstraint(condition=models.Q(('rating_percent__lte', 100), ('review_percent__lte', 100), ('reviews_due__gte', 1), ('top__gt', 0)), name='settings_in_range'),
        ),
        migrations.AddConstraint(
            model_name='teammember',
            constraint=models.UniqueConstraint(fields=('student', 'assignment'), name='one_team_per_student'),
        ),
    ]
