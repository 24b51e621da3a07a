"""The account behind a person at the provider."""

import secrets

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.utils.translation import gettext as _

from fairmark.accounts.models import NAME_LENGTH, ProviderLink, SecondFactor, User
from fairmark.accounts.resetting import other_ways_in_revoke
from fairmark.accounts.services import first_account_create, setup_path, user_register
from fairmark.common.errors import Refused
from fairmark.sso.claims import Claims


@transaction.atomic
def account_of(claims: Claims, *, is_setup: bool) -> tuple[User, bool]:
    """Find or make it. Also return whether that has ended a password or a token of the account's."""
    owner = User.objects.select_for_update().filter(login=claims.address).first()
    if link := _link_of(claims):
        _require_unlocked(link.user)
        if claims.address and owner is None:
            _address_follow(link, claims.address)
        return link.user, False
    if owner:
        _require_free_to_take(owner, claims)
        had_other_ways = owner.has_usable_password() or owner.tokens.exists()
        _account_take(owner, claims)
        return owner, had_other_ways
    return _account_create(claims, is_setup=is_setup), False


@transaction.atomic
def account_connect(claims: Claims, user: User) -> None:
    """They have just shown that both are theirs."""
    User.objects.select_for_update().get(pk=user.pk)
    link = _link_of(claims)
    if link and link.user == user:
        return
    if user.provider_links.filter(issuer=claims.issuer).exists():
        raise Refused(_("Your account is connected to someone else's sign-in. The site's administrator can undo that."))
    if link:
        if not _is_unused(link.user):
            raise Refused(_("That sign-in opens another Fairmark account. The site's administrator can undo that."))
        link.user.delete()  # made when they tried single sign-on before connecting
    _link_create(claims, user, given_login=user.login if user.login == claims.address else "")


def _link_of(claims: Claims) -> ProviderLink | None:
    return ProviderLink.objects.select_related("user").filter(issuer=claims.issuer, subject=claims.subject).first()


def _link_create(claims: Claims, user: User, *, given_login: str) -> None:
    user.provider_links.create(issuer=claims.issuer, subject=claims.subject, given_login=given_login)


def _account_create(claims: Claims, *, is_setup: bool) -> User:
    login = claims.address or f"sso-{secrets.token_hex(6)}"
    user = User(login=login, name=claims.name or login[:NAME_LENGTH], password=make_password(None))
    if is_setup:
        first_account_create(user)
    elif setup_path():  # any account would end the link that makes the administrator's
        raise Refused(_("This site is not set up yet. Its administrator must first open the link that it printed."))
    else:
        user_register(user)
    _link_create(claims, user, given_login=login)
    return user


def _require_unlocked(user: User) -> None:
    if not user.is_active:
        raise Refused(_("Your Fairmark account is locked. The site's administrator can unlock it."))


def _require_free_to_take(user: User, claims: Claims) -> None:
    _require_unlocked(user)
    if user.is_admin:
        raise Refused(
            _(
                "An administrator's account is never opened by its address alone. Sign in with its password or a "
                "sign-in link, then connect it on your account page."
            )
        )
    # Holding another place where the address has its own is the mark of a classmate who took the address.
    anothers = user.enrolments.exclude(email=user.login).filter(course__enrolments__email=user.login)
    if user.is_demo or user.provider_links.filter(issuer=claims.issuer).exists() or anothers.exists():
        raise Refused(
            _("Someone else's account has the address %(address)s. The site's administrator can free it.")
            % {"address": user.login}
        )


def _account_take(user: User, claims: Claims) -> None:
    """Anyone may have made it under this address, so it changes hands as in a password reset."""
    other_ways_in_revoke(user)
    user.provider_links.all().delete()  # those of a former provider
    user.set_unusable_password()  # which also ends its sign-ins
    user.name, user.is_vouched_for = claims.name or user.name, True
    user.save(update_fields=["password", "name", "is_vouched_for"])
    _link_create(claims, user, given_login=user.login)


def _address_follow(link: ProviderLink, address: str) -> None:
    """Places keep the address that their class list has. A login that someone chose stays too."""
    if link.user.login == link.given_login:
        link.user.login = link.given_login = address
        link.user.save(update_fields=["login"])
        link.save(update_fields=["given_login"])


def _is_unused(user: User) -> bool:
    return user.is_active and not (
        user.is_admin
        or user.can_create_courses
        or user.has_usable_password()
        or user.enrolments.exists()
        or user.join_requests.exists()
        or user.lms_identities.exists()
        or SecondFactor.objects.filter(user=user).exists()
    )
