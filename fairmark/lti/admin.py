from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from fairmark.common.admin import ReadOnlyAdmin
from fairmark.common.admin_filters import PlainFiltersAdmin
from fairmark.common.http import site_link
from fairmark.lti.keys import OVERLAP, current_key, key_rotate
from fairmark.lti.models import Identity, Platform, RegistrationLink, ToolKey
from fairmark.lti.registering import LINK_LIFE, tool_addresses


@admin.register(Platform)
class PlatformAdmin(PlainFiltersAdmin):
    list_display = ["name", "issuer", "client_id", "is_active", "instructors_create_courses"]

    def get_fieldsets(self, request: HttpRequest, obj: Platform | None = None) -> Any:
        ours = tool_addresses(site_link(request, "/").rstrip("/"))
        labels = {
            "login": _("Login"),
            "launch": _("Launch and redirect"),
            "choose": _("Deep linking"),
            "keys": _("Public keys"),
        }
        listed = format_html_join("", "<br>{}: <code>{}</code>", ((labels[name], url) for name, url in ours.items()))
        theirs = ["issuer", "client_id", "deployment_ids", "login_url", "token_url", "keys_url", "audience"]
        return [
            (None, {"fields": ["name", "hosts", "instructors_create_courses", "is_active"]}),
            (
                _("From the LMS"),
                {"fields": theirs, "description": format_html("{}{}", _("Give it these addresses."), listed)},
            ),
        ]

    def save_model(self, request: HttpRequest, platform: Platform, form: Any, change: bool) -> None:
        platform.keys, platform.keys_fetched_at = [], None  # they may be another server's now
        super().save_model(request, platform, form, change)
        platform.tokens.all().delete()


@admin.register(RegistrationLink)
class RegistrationLinkAdmin(PlainFiltersAdmin):
    list_display = ["name", "created_at"]

    def save_model(self, request: HttpRequest, link: RegistrationLink, form: Any, change: bool) -> None:
        link.created_at = timezone.now()
        super().save_model(request, link, form, change)
        url = site_link(request, reverse("lti-register", args=[link.code]))
        advice = _("Paste this into %(lms)s. It works once, within %(days)s days: %(url)s")
        self.message_user(request, advice % {"lms": link, "days": LINK_LIFE.days, "url": url})


@admin.register(Identity)
class IdentityAdmin(PlainFiltersAdmin):
    """To disconnect an account, or follow a person whose id has changed in the LMS."""

    list_display = ["user", "platform", "subject"]
    list_filter = ["platform"]
    list_select_related = ["user", "platform"]
    search_fields = ["user__name", "user__login", "subject"]
    readonly_fields = ["user", "platform"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


@admin.register(ToolKey)
class ToolKeyAdmin(ReadOnlyAdmin):
    list_display = ["kid", "is_current", "created_at", "published_until"]
    exclude = ["private_jwk"]
    actions = ["rotate", "withdraw"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        current_key()
        return super().changelist_view(request, extra_context)

    @admin.action(
        description=format_lazy(
            _("Replace the selected key, and go on publishing it for {days} days"), days=OVERLAP.days
        )
    )
    def rotate(self, request: HttpRequest, keys: QuerySet[ToolKey]) -> None:
        for key in keys:
            key_rotate(key.kid, now=timezone.now())
        self.message_user(request, _("The key in use is %(key)s.") % {"key": current_key()})

    @admin.action(description=_("Withdraw the selected keys at once, as after a leak"))
    def withdraw(self, request: HttpRequest, keys: QuerySet[ToolKey]) -> None:
        keys.delete()
        self.message_user(request, _("The key in use is %(key)s.") % {"key": current_key()})
