import django.db.models.deletion
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('accounts', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Preferences',
            fields=[
                ('user', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='preferences', serialize=False, to=settings.AUTH_USER_MODEL)),
                ('wants_reminders', models.BooleanField(default=True)),
                ('wants_news', models.BooleanField(default=True)),
                ('calendar_code', models.CharField(blank=True, max_length=32, null=True, unique=True)),
            ],
        ),
        migrations.CreateModel(
            name='Message',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('kind', models.CharField(max_length=30, verbose_name='kind')),
                ('topic', models.CharField(max_length=64)),
                ('occasion', models.CharField(max_length=64)),
                ('place', models.BigIntegerField(default=0)),
                ('to', models.CharField(max_length=254, verbose_name='recipient')),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('sending', 'Sending'), ('sent', 'Sent'), ('skipped', 'Not needed'), ('failed', 'Failed'), ('unconfirmed', 'May not have been sent')], default='waiting', max_length=12, verbose_name='state')),
                ('attempts', models.PositiveIntegerField(default=0, verbose_name='attempts')),
                ('error', models.TextField(blank=True, verbose_name='error')),
                ('created_at', models.DateTimeField(db_index=True, verbose_name='queued')),
                ('due_at', models.DateTimeField(verbose_name='next attempt')),
                ('expires_at', models.DateTimeField(verbose_name='tried until')),
                ('sent_at', models.DateTimeField(blank=True, db_index=True, null=True, verbose_name='sent')),
            ],
            options={
                'verbose_name': 'message',
                'verbose_name_plural': 'messages',
                'indexes': [models.Index(fields=['state', 'due_at'], name='mail_messag_state_1fa9f7_idx'), models.Index(fields=['kind', 'created_at'], name='mail_messag_kind_6ff869_idx')],
                'constraints': [models.UniqueConstraint(fields=('kind', 'topic', 'place', 'occasion'), name='each_message_once')],
            },
        ),
    ]
