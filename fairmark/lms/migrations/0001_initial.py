import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('courses', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Column',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('lms', models.CharField(max_length=20)),
                ('header', models.CharField(blank=True, max_length=400)),
                ('points', models.DecimalField(decimal_places=2, max_digits=7, null=True)),
                ('assignment', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='courses.assignment')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('assignment', 'lms'), name='one_column_per_lms')],
            },
        ),
        migrations.CreateModel(
            name='Matching',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('lms', models.CharField(max_length=20)),
                ('key', models.CharField(blank=True, max_length=20)),
                ('course', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='courses.course')),
                ('left_out', models.ManyToManyField(related_name='+', to='courses.enrolment')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('course', 'lms'), name='one_matching_per_lms')],
            },
        ),
    ]
