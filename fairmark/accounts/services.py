"""Making accounts, and the links that let someone into one without mail."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.tokens import default_token_generator
from django.db import IntegrityError, connection, transaction
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from fairmark.accounts.models import User, normal_login
from fairmark.common.errors import Refused


def user_draft(*, login: str, name: str, password: str) -> User:
    """An unsaved account. Hashing is slow on purpose, so this comes before any transaction."""
    return User(login=normal_login(login), name=name, password=make_password(password))


def user_register(user: User) -> None:
    try:
        with transaction.atomic():
            user.save(force_insert=True)
    except IntegrityError:
        if not user.address:
            raise Refused(
                _("This username is taken. Choose another, or sign in if it is yours."), field="login"
            ) from None
        raise Refused(_("An account with this address exists. Sign in to it, or reset its password.")) from None


def setup_path() -> str | None:
    """The link that creates the first real account, for as long as there is none."""
    if User.objects.filter(is_demo=False).exists():
        return None
    return reverse("setup", args=[salted_hmac("first account", "", algorithm="sha256").hexdigest()[:32]])


def is_setup_path(path: str) -> bool:
    expected = setup_path()
    return expected is not None and constant_time_compare(path, expected)


@transaction.atomic
def first_account_create(user: User) -> None:
    if connection.vendor == "postgresql":  # there is no row to lock yet; SQLite's transactions are exclusive anyway
        connection.cursor().execute(f"LOCK TABLE {User._meta.db_table} IN EXCLUSIVE MODE")
    if setup_path() is None:
        raise Refused(_("The first account has been created already."))
    user.is_admin = user.can_create_courses = True
    user_register(user)


def password_link_path(user: User) -> str:
    """A link that sets the password or, with passwords off, signs in. It works for three days, until a sign-in."""
    uid = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("password-reset", args=[uid, default_token_generator.make_token(user)])
