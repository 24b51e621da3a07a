from typing import Any

from django import template
from django.conf import settings

register = template.Library()


@register.simple_tag
def ways_in() -> dict[str, Any]:
    return {"passwords": settings.PASSWORDS, "provider": settings.OIDC.name if settings.OIDC else ""}
