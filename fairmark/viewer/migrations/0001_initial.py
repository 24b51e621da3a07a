import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('reviews', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='LineComment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.UUIDField()),
                ('position', models.PositiveSmallIntegerField()),
                ('member', models.PositiveSmallIntegerField()),
                ('first', models.PositiveIntegerField()),
                ('last', models.PositiveIntegerField()),
                ('text', models.TextField()),
                ('revision', models.PositiveIntegerField(default=1)),
                ('path', models.TextField()),
                ('place', models.TextField()),
                ('quote', models.TextField(blank=True)),
                ('review', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='line_comments', to='reviews.review')),
            ],
            options={
                'ordering': ['position', 'member', 'last', 'pk'],
                'constraints': [models.UniqueConstraint(fields=('review', 'key'), name='one_line_comment_per_key')],
            },
        ),
    ]
