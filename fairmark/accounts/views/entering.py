"""The pages of someone who is not signed in yet."""

from typing import Any, cast

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.utils.translation import gettext as _

from fairmark.accounts.clients import client_of
from fairmark.accounts.forms import AddressForm, CodeForm, NewAccountForm, SignInForm
from fairmark.accounts.limits import excess_shown_in, refund, with_retry_after
from fairmark.accounts.models import User
from fairmark.accounts.resetting import other_ways_in_revoke, reset_request
from fairmark.accounts.services import first_account_create, is_setup_path
from fairmark.accounts.signing_in import SIGNED_OUT, sign_in, sign_in_finish, waiting_sign_in
from fairmark.common.forms import posted, refusals_shown_in


class SignIn(auth_views.LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return super().post(request, *args, **kwargs) if settings.PASSWORDS else redirect(request.get_full_path())

    @transaction.atomic  # one commit for the counts, the session and the time of this sign-in
    def form_valid(self, form: Any) -> HttpResponse:
        refund(*form.charges)
        return sign_in(self.request, form.get_user(), then=self.get_success_url())

    def form_invalid(self, form: Any) -> HttpResponse:
        return with_retry_after(super().form_invalid(form), form)


@method_decorator(login_not_required, name="dispatch")  # an expired session needs no sign-in to sign out
class SignOut(auth_views.LogoutView):
    def post(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        response = super().post(request, *args, **kwargs)
        if settings.OIDC:  # the provider still knows this browser, and must not let in whoever sits down next
            request.session[SIGNED_OUT] = True
        return response


@login_not_required
def code(request: HttpRequest) -> HttpResponse:
    waiting = waiting_sign_in(request)
    if waiting is None:
        return redirect("home")  # after a double click they are signed in; if not, that page asks them to
    form = CodeForm(posted(request))
    form.fields["code"].widget.attrs["autofocus"] = True
    if form.is_valid():
        with refusals_shown_in(form), excess_shown_in(form):
            return sign_in_finish(request, waiting, form.cleaned_data["code"])
    return with_retry_after(render(request, "accounts/code.html", {"form": form}), form)


@login_not_required
def forgotten(request: HttpRequest) -> HttpResponse:
    if not settings.PASSWORDS:
        return render(request, "accounts/no_passwords.html")
    form, asked_for = AddressForm(posted(request)), None
    if settings.SENDS_MAIL and form.is_valid():
        with excess_shown_in(form):
            reset_request(form.cleaned_data["address"], client=client_of(request), now=timezone.now())
            asked_for = form.cleaned_data["address"]
    context = {"form": form, "asked_for": asked_for, "sends_mail": settings.SENDS_MAIL}
    return with_retry_after(render(request, "accounts/forgotten.html", context), form)


class ResetPassword(auth_views.PasswordResetConfirmView):
    """With passwords off, the same link only signs in."""

    template_name = "accounts/password_reset.html"
    success_url = reverse_lazy("home")

    def get_user(self, uidb64: str) -> User | None:
        user = super().get_user(uidb64)
        return user if isinstance(user, User) and user.is_active else None

    def get_form(self, form_class: Any = None) -> Any:
        return super().get_form(form_class) if settings.PASSWORDS else forms.Form(posted(self.request))

    def form_valid(self, form: Any) -> HttpResponse:
        if not settings.PASSWORDS:
            return sign_in(self.request, cast(User, self.user))
        other_ways_in_revoke(form.user)
        super().form_valid(form)
        messages.success(self.request, _("Your password has been set."))
        return sign_in(self.request, form.user)


@login_not_required
def setup(request: HttpRequest, code: str) -> HttpResponse:
    if not is_setup_path(request.path):
        raise Http404
    form = NewAccountForm(posted(request))
    if settings.PASSWORDS and form.is_valid():
        with refusals_shown_in(form):
            user = form.draft()
            first_account_create(user)
            return sign_in(request, user)
    return render(request, "accounts/setup.html", {"form": form})
