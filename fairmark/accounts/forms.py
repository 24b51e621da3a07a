from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, cast
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, QueryDict
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from fairmark.accounts.claimed_emails import authenticate_claim
from fairmark.accounts.limits import spend
from fairmark.accounts.models import NAME_LENGTH, User
from fairmark.accounts.passwords import password_confirm, sign_in_charges
from fairmark.accounts.services import user_draft


class SignInForm(AuthenticationForm):
    """Counts the try before it checks the password. If that is right, the view refunds `charges`."""

    error_messages = {**AuthenticationForm.error_messages, "invalid_login": _("That address or password is not right.")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].widget.attrs["inputmode"] = "email"
        self.fields["username"].help_text = _("Or your username, if you chose one.")

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            self.charges = sign_in_charges(cast(HttpRequest, self.request), self.cleaned_data["username"])
            spend(*self.charges, now=timezone.now())
            try:
                super().clean()
            except forms.ValidationError:
                self.user_cache = authenticate_claim(self.cleaned_data["username"], self.cleaned_data["password"])
                if self.user_cache is None:
                    raise
                self.charges = []  # no refund: the attempt was also a guess at the account that owns the email
        return self.cleaned_data


class NewAccountForm(forms.Form):
    name = forms.CharField(
        label=_("Full name"), max_length=NAME_LENGTH, widget=forms.TextInput({"autocomplete": "name"})
    )
    login: forms.CharField = forms.EmailField(
        label=_("Email address"), max_length=254, widget=forms.EmailInput({"autocomplete": "username"})
    )
    password = forms.CharField(
        label=_("Choose a password"),
        help_text=_("At least 8 characters."),
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def draft(self) -> User:
        return user_draft(**self.cleaned_data)


class ClaimedEmailAccountForm(NewAccountForm):
    """For an unverified email. The result is the same whether or not an account has that email."""

    def __init__(self, data: QueryDict | None, *, form_id: UUID) -> None:
        super().__init__(data)
        self.placeholder_login = f"unconfirmed-{form_id.hex}"

    def draft(self) -> User:
        """The account that an earlier click on the same form created, or else an unsaved one."""
        user = super().draft()
        user.claimed_email, user.login = user.login, self.placeholder_login
        return User.objects.filter(login=user.login).first() or user


class UsernameAccountForm(NewAccountForm):
    """A username has no @, so it takes nobody's address, and no place is ever given because of one."""

    login = forms.RegexField(
        r"^[\w.-]+$",
        label=_("Choose a username"),
        help_text=_("You will sign in with it."),
        max_length=60,
        strip=True,
        error_messages={"invalid": _("Use only letters, digits, dots and dashes. It cannot be an email address.")},
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none"}),
    )


class AddressForm(forms.Form):
    address = forms.EmailField(
        label=_("Email address"),
        max_length=254,
        widget=forms.EmailInput({"autocomplete": "username", "autofocus": True}),
    )


class ChangePasswordForm(PasswordChangeForm):
    def clean_old_password(self) -> str:
        password: str = self.cleaned_data["old_password"]
        password_confirm(self.user, password)
        return password


class PasswordForm(forms.Form):
    """Asks again before a change that must not be open to whoever finds a computer signed in."""

    password = forms.CharField(
        label=_("Your password"), strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )

    def __init__(self, data: QueryDict | None, user: User) -> None:
        super().__init__(data)
        self.user = user
        if not (settings.PASSWORDS and user.has_usable_password()):
            del self.fields["password"]

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        password_confirm(self.user, password)
        return password


class CodeForm(forms.Form):
    code = forms.CharField(
        label=_("Code"),
        max_length=40,
        # Not a number pad: a recovery code has letters.
        widget=forms.TextInput({"autocomplete": "one-time-code", "autocapitalize": "none", "spellcheck": "false"}),
    )


class PasswordAndCodeForm(PasswordForm, CodeForm):
    field_order = ["password", "code"]  # the code last, since it is soon out of date


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What is the token for?"), max_length=100)
    access = forms.ChoiceField(
        label=_("Access"), choices=[("read", _("Only read")), ("write", _("Read and change"))], required=False
    )
    course = forms.ChoiceField(label=_("Course"), required=False)
    days = forms.TypedChoiceField(
        label=_("Lasts"),
        choices=[
            (7, _("A week")),
            (30, _("30 days")),
            (180, _("180 days")),
            (365, _("A year")),
            ("", _("As long as I keep it")),
        ],
        initial=180,
        coerce=int,
        empty_value=None,
        required=False,
    )

    def __init__(self, data: QueryDict | None, courses: Mapping[UUID, str]) -> None:
        super().__init__(data)
        cast(forms.ChoiceField, self.fields["course"]).choices = [("", _("All my courses")), *courses.items()]

    def scope(self, now: datetime) -> dict[str, Any]:
        data = self.cleaned_data
        return {
            "can_write": data["access"] == "write",
            "course_id": data["course"] or None,
            "expires_at": now + timedelta(days=data["days"]) if data["days"] else None,
        }
