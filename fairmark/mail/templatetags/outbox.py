from datetime import timedelta

from django import template
from django.db.models import QuerySet
from django.utils import timezone

from fairmark.mail.models import UNDELIVERED, Message

register = template.Library()


@register.simple_tag
def troubled_mail() -> QuerySet[Message]:
    """The last week's messages that failed or wait for another attempt, the newest first."""
    recent = Message.objects.filter(created_at__gt=timezone.now() - timedelta(days=7))
    return recent.filter(state__in=[*UNDELIVERED, Message.State.WAITING]).exclude(error="").order_by("-created_at")
