"""Record in every POST form which user it was rendered for, by replacing the `csrf_token` template tag."""

from django import template
from django.core import signing
from django.http import HttpRequest
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html
from django.utils.safestring import SafeString

OWNER_FIELD = "form_owner"
SIGNING_SALT = "form owner"

register = template.Library()


@register.simple_tag(name="csrf_token", takes_context=True)
def render_form_tokens(context: template.Context) -> SafeString:
    """Django's CSRF input and, for a signed-in user, their signed id. Unlike the CSRF token, that never rotates."""
    csrf_input = SafeString(CsrfTokenNode().render(context))
    user = getattr(getattr(context, "request", None), "user", None)
    if user is None or not user.is_authenticated:
        return csrf_input
    owner_token = signing.Signer(salt=SIGNING_SALT).sign(str(user.pk))
    return format_html('{}<input type="hidden" name="{}" value="{}">', csrf_input, OWNER_FIELD, owner_token)


def get_form_owner_id(request: HttpRequest) -> int | None:
    """The id of the user for whom the posted form was rendered; None if the token is missing or forged."""
    try:
        return int(signing.Signer(salt=SIGNING_SALT).unsign(request.POST.get(OWNER_FIELD, "")))
    except signing.BadSignature:
        return None
