"""The one way into an account, whatever has shown who someone is: a password, a link or another system."""

from dataclasses import dataclass
from datetime import timedelta

from django.contrib import auth
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils import timezone

from fairmark.accounts.clients import browser_remember
from fairmark.accounts.models import SecondFactor, User
from fairmark.accounts.second_factor import code_spend

BACKEND = "django.contrib.auth.backends.ModelBackend"
TIME_FOR_THE_CODE = timedelta(minutes=10)
SIGNED_OUT = "has signed out"  # in the session that follows a sign-out
_WAITING = "waiting for a code"


@dataclass(frozen=True)
class Waiting:
    """A sign-in that lacks only its second factor."""

    user: User
    then: str


def sign_in(request: HttpRequest, user: User, *, then: str = "/") -> HttpResponse:
    """Sign the user in and send them to `then`, which the caller trusts, by way of their second factor if any."""
    if not user.is_active:
        raise PermissionDenied
    if not SecondFactor.objects.filter(user=user).exists():
        return _admit(request, user, then)
    request.session.cycle_key()
    until = (timezone.now() + TIME_FOR_THE_CODE).timestamp()
    request.session[_WAITING] = {"user": user.pk, "hash": user.get_session_auth_hash(), "then": then, "until": until}
    return redirect("sign-in-code")


def waiting_sign_in(request: HttpRequest) -> Waiting | None:
    """It lapses with time, and when the password changes or the account is locked."""
    noted = request.session.get(_WAITING)
    if not noted or noted["until"] <= timezone.now().timestamp():
        return None
    user = User.objects.filter(pk=noted["user"], is_active=True).first()
    return Waiting(user, noted["then"]) if user and user.get_session_auth_hash() == noted["hash"] else None


def sign_in_finish(request: HttpRequest, waiting: Waiting, code: str) -> HttpResponse:
    code_spend(waiting.user, code, now=timezone.now())
    return _admit(request, waiting.user, waiting.then)


def stay_signed_in(request: HttpRequest, response: HttpResponse, user: User) -> None:
    """A newly stored password ends every sign-in and forgets every browser. This keeps the present one."""
    auth.update_session_auth_hash(request, user)
    browser_remember(request, response, user)


def _admit(request: HttpRequest, user: User, then: str) -> HttpResponse:
    request.session.pop(_WAITING, None)
    auth.login(request, user, BACKEND)
    response = HttpResponseRedirect(then)
    browser_remember(request, response, user)
    return response
