from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Pulse',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(max_length=20)),
                ('host', models.CharField(max_length=255)),
                ('process', models.PositiveIntegerField()),
                ('set_up', models.CharField(max_length=64)),
                ('at', models.DateTimeField()),
            ],
            options={
                'verbose_name': 'status',
                'verbose_name_plural': 'status',
                'constraints': [models.UniqueConstraint(fields=('role', 'host', 'process'), name='one_pulse_per_process')],
            },
        ),
    ]
