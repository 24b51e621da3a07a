"""No form here redirects to the provider, which the content security policy's form-action would block."""

import logging
from typing import Any, cast

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from fairmark.accounts.clients import client_of
from fairmark.accounts.forms import PasswordForm
from fairmark.accounts.http import Request
from fairmark.accounts.limits import PROVIDER_SIGN_INS, TooOften, spend, with_retry_after
from fairmark.accounts.models import User
from fairmark.accounts.services import is_setup_path
from fairmark.accounts.signing_in import SIGNED_OUT, sign_in
from fairmark.common.errors import Refused
from fairmark.common.forms import posted
from fairmark.sso.claims import Claims
from fairmark.sso.configuration import Provider
from fairmark.sso.identities import account_connect, account_of
from fairmark.sso.middleware import claims_keep
from fairmark.sso.protocol import ProviderError, begin_flow, finish_flow, pop_flow

logger = logging.getLogger(__name__)


@login_not_required
@never_cache
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    then = request.GET.get("next", "")
    if not (then.startswith("/") and url_has_allowed_host_and_scheme(then, None)):
        then = reverse("home")
    try:
        spend((PROVIDER_SIGN_INS, client_of(request)), now=timezone.now())
        address = begin_flow(request, _provider(), {"then": then}, force_login=SIGNED_OUT in request.session)
    except TooOften as excess:
        response = _stopped(request, excess.messages[0], then, status=429)
        response["Retry-After"] = excess.seconds
        return response
    except ProviderError as error:
        return _out_of_order(request, error, then)
    return HttpResponseRedirect(address)


@never_cache
def connect(request: Request) -> HttpResponse:
    if request.user.is_demo:
        raise Http404
    form, address = PasswordForm(posted(request), request.user), None
    if form.is_valid():
        context = {"then": reverse("account"), "connect": request.user.pk}
        try:
            address = begin_flow(request, _provider(), context, force_login=True)
        except ProviderError as error:
            return _out_of_order(request, error, request.path)
    response = render(request, "sso/connect.html", {"form": form, "address": address, "provider": _provider().name})
    if address:
        response["Refresh"] = f"0; url={address}"
    return with_retry_after(response, form)


@login_not_required
@never_cache
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    flow = pop_flow(request, _provider())
    if request.GET.get("error") == "access_denied":  # not every provider sends the state with it
        reason = _("The sign-in was cancelled, or your account may not use this site.")
        return _stopped(request, reason, flow["then"] if flow else "/")
    if flow is None:
        if request.user.is_authenticated:  # the Back button, or a double click
            return redirect("home")
        return _stopped(request, _("That sign-in took too long, or began in another browser."), "/", status=400)
    try:
        claims = finish_flow(request, _provider(), flow)
        return _connected(request, claims, flow) if "connect" in flow else _signed_in(request, claims, flow["then"])
    except ProviderError as error:
        return _out_of_order(request, error, flow["then"])
    except Refused as refusal:
        return _stopped(request, str(refusal), flow["then"])


def _signed_in(request: HttpRequest, claims: Claims, then: str) -> HttpResponse:
    is_setup = is_setup_path(then)
    user, has_lost_other_ways = account_of(claims, is_setup=is_setup)
    if request.user.is_authenticated:
        auth.logout(request)  # or the session, with the claims, would be emptied after a second factor
    request.session.pop(SIGNED_OUT, None)
    response = sign_in(request, user, then=reverse("home") if is_setup else then)
    claims_keep(request, user, claims)
    if has_lost_other_ways:
        news = _(
            "From now on, sign in with %(provider)s. Your Fairmark password, and any API tokens and calendar link "
            "that you had, no longer work."
        )
        messages.info(request, news % {"provider": _provider().name})
    return response


def _connected(request: HttpRequest, claims: Claims, flow: dict[str, Any]) -> HttpResponse:
    user = request.user
    if not isinstance(user, User) or user.pk != flow["connect"]:
        raise Refused(_("You were signed out meanwhile, so nothing was connected."))
    account_connect(claims, user)
    claims_keep(request, user, claims)
    messages.success(request, _("You can now sign in with %(provider)s.") % {"provider": _provider().name})
    return HttpResponseRedirect(flow["then"])


def _provider() -> Provider:
    return cast(Provider, settings.OIDC)


def _out_of_order(request: HttpRequest, error: ProviderError, then: str) -> HttpResponse:
    logger.warning("Single sign-on failed. %s", str(error), exc_info=error.__cause__)
    reason = _(
        "Signing in with %(provider)s is not working just now. Try again in a few minutes. "
        "If it goes on, tell the site's administrator."
    )
    return _stopped(request, reason % {"provider": _provider().name}, then, status=503)


def _stopped(request: HttpRequest, reason: str, then: str, *, status: int = 403) -> HttpResponse:
    return render(request, "sso/stopped.html", {"reason": reason, "then": then}, status=status)
