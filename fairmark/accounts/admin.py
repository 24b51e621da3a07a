from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from fairmark.accounts.models import ProviderLink, SecondFactor, User, normal_login
from fairmark.accounts.services import password_link_path
from fairmark.common.admin_filters import PlainFiltersAdmin
from fairmark.common.http import site_link

admin.site.unregister(Group)


class UserForm(forms.ModelForm[User]):
    def clean_login(self) -> str:
        login, user = normal_login(self.cleaned_data["login"]), self.instance
        if user.pk and login != user.login and user.enrolments.filter(course__enrolments__login=login).exists():
            raise forms.ValidationError(_("One of their courses lists this address too. Its instructor can remove it."))
        return login


class ProviderLinks(admin.TabularInline[ProviderLink, User]):
    model = ProviderLink
    fields = ["subject"]
    readonly_fields = ["subject"]

    def has_add_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return False


class SecondFactorFilter(admin.SimpleListFilter):
    title = _("two-factor sign-in")
    parameter_name = "two_factor"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("on", gettext("On")), ("off", gettext("Off"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> QuerySet[User]:
        return queryset.filter(second_factor__isnull=self.value() == "off") if self.value() else queryset


@admin.register(User)
class UserAdmin(PlainFiltersAdmin):
    form = UserForm
    readonly_fields = ["is_demo", "last_login", "created_at"]
    list_display = ["name", "login", "is_active", "can_create_courses", "is_admin", "is_demo", "last_login"]
    list_filter = ["is_demo", "can_create_courses", "is_admin", "is_active", SecondFactorFilter]
    search_fields = ["name", "login", "claimed_email"]
    ordering = ["login"]
    actions = ["issue_password_links", "clear_second_factors"]

    def get_fields(self, request: HttpRequest, obj: User | None = None) -> list[Any]:
        return ["name", "login", "is_active", "can_create_courses", "is_admin", *(self.readonly_fields if obj else [])]

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        # An administrator cannot lock themselves out, so there is always one.
        return [*self.readonly_fields, *(["is_admin", "is_active"] if obj == request.user else [])]

    def get_inlines(self, request: HttpRequest, obj: User | None) -> list[Any]:
        return [ProviderLinks] if obj and settings.OIDC else []

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return False  # grades hang on accounts; lock one instead

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            obj.set_unusable_password()
        obj.is_vouched_for = True
        if "login" in form.changed_data:
            obj.claimed_email = ""
        obj.save()
        if "name" in form.changed_data:
            obj.enrolments.update(name=obj.name)
        if change:
            # A place that is listed under something else keeps it: its instructor must not learn the account's login.
            was = form.initial["login"]
            obj.enrolments.filter(login=was).update(login=obj.login)
            obj.enrolments.filter(email=was).update(email=obj.address)
        elif settings.PASSWORDS or obj.is_admin:  # others come in by their address
            self._show_password_link(request, obj)

    @admin.action(description=_("Issue a password reset link") if settings.PASSWORDS else _("Issue a sign-in link"))
    def issue_password_links(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            self._show_password_link(request, user)

    @admin.action(description=_("Turn off two-factor sign-in"))
    def clear_second_factors(self, request: HttpRequest, users: QuerySet[User]) -> None:
        holders = list(users.filter(second_factor__isnull=False))
        for user in holders:
            self.log_change(request, user, gettext("Turned off two-factor sign-in."))
        SecondFactor.objects.filter(user__in=holders).delete()
        news = ngettext(
            "Two-factor sign-in is now off. It was on for %(count)d of those selected.",
            "Two-factor sign-in is now off. It was on for %(count)d of those selected.",
            len(holders),
        )
        self.message_user(request, news % {"count": len(holders)})

    def _show_password_link(self, request: HttpRequest, user: User) -> None:
        if not user.is_active:
            refusal = gettext("The account %(login)s is locked, so no link would work. Make it active first.")
            self.message_user(request, refusal % {"login": user.login}, messages.WARNING)
            return
        link = site_link(request, password_link_path(user))
        advice = gettext("Give this link to %(login)s. It works once, for three days:") % {"login": user.login}
        self.message_user(request, format_html("{} <code>{}</code>", advice, link))
