"""Telling where a request comes from: which network address, and whether its browser has signed in before."""

import ipaddress
import re
import secrets
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare, salted_hmac

from fairmark.accounts.models import User

COOKIE = "known"
REMEMBERED_FOR = timedelta(days=365)
ACCOUNTS_IN_A_BROWSER = 5


def client_of(request: HttpRequest) -> str:
    """Each proxy appends the address that it heard from. Whatever stands left of those, the sender wrote."""
    forwarded = filter(None, map(str.strip, request.headers.get("X-Forwarded-For", "").split(",")))
    hops = [*forwarded, request.META.get("REMOTE_ADDR", "")]
    heard = hops[-1 - settings.PROXIES] if len(hops) > settings.PROXIES else hops[-1]
    with_port = re.fullmatch(r"\[(.+)\](?::\d+)?|([\d.]+):\d+", heard)
    try:
        address = ipaddress.ip_address((with_port[1] or with_port[2]) if with_port else heard)
    except ValueError:
        return ""
    if isinstance(address, ipaddress.IPv4Address):
        return str(address)
    # One subscriber has a whole /64 to choose from.
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


def known_browser(request: HttpRequest, login: str) -> str | None:
    """This browser's mark for the account, if it has signed in to it since the password was last set."""
    password = User.objects.filter(login=login).values_list("password", flat=True).first() or ""
    return next((mark for mark in _marks(request) if _fits(mark, login, password)), None)


def browser_remember(request: HttpRequest, response: HttpResponse, user: User) -> None:
    others = [mark for mark in _marks(request) if not _fits(mark, user.login, user.password)]
    marks = [_mark(secrets.token_hex(8), user.login, user.password), *others][:ACCOUNTS_IN_A_BROWSER]
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(COOKIE, ".".join(marks), REMEMBERED_FOR, secure=secure, httponly=True, samesite="Lax")


def _marks(request: HttpRequest) -> list[str]:
    return re.findall(r"[0-9a-f]{48}", request.COOKIES.get(COOKIE, ""))[:ACCOUNTS_IN_A_BROWSER]


def _mark(nonce: str, login: str, password: str) -> str:
    return nonce + salted_hmac("known browser", repr([nonce, login, password]), algorithm="sha256").hexdigest()[:32]


def _fits(mark: str, login: str, password: str) -> bool:
    return constant_time_compare(mark, _mark(mark[:16], login, password))
