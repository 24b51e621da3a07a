from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.hashers import make_password
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

NAME_LENGTH = 150


def normal_login(text: Any) -> str:
    """Phones capitalise the first letter of an address, so letter case must not matter."""
    return AbstractBaseUser.normalize_username(str(text)).strip().lower()


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> User:
        return self.get(login=normal_login(username))

    def create_superuser(self, login: str, password: str | None) -> User:
        """For `fairmark manage createsuperuser`, the way back in for a site that has lost its administrator."""
        fields = {"name": login[:NAME_LENGTH], "is_admin": True, "can_create_courses": True}
        return self.create(login=normal_login(login), password=make_password(password), **fields)


class User(AbstractBaseUser):
    login = models.CharField(_("email address"), max_length=254, unique=True)
    name = models.CharField(_("full name"), max_length=NAME_LENGTH)
    is_active = models.BooleanField(_("active"), default=True, help_text=_("Turn this off to lock the account."))
    is_admin = models.BooleanField(
        _("administrator"), default=False, help_text=_("Manages accounts, and can read all coursework on this site.")
    )
    can_create_courses = models.BooleanField(
        _("can create courses"),
        default=False,
        help_text=_("Tick this for an instructor. They add their own students and assistants."),
    )
    is_demo = models.BooleanField(_("demo account"), default=False, editable=False)
    is_invented = models.BooleanField(default=False, editable=False)  # made with a demo course, not by a visitor to it
    # False while the only evidence for the address is that its holder typed it on a join page.
    is_vouched_for = models.BooleanField(default=True, editable=False)
    # An email typed on a join page without mail. It is not unique, so the page need not reveal whether it is taken.
    # `login` holds a placeholder until an instructor approves the request or a personal link confirms the email.
    claimed_email = models.CharField(max_length=254, blank=True, default="", db_index=True, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "login"
    EMAIL_FIELD = "login"  # so that correcting an address ends the reset links that were mailed to the old one

    class Meta:
        verbose_name = _("user")
        verbose_name_plural = _("users")
        constraints = [
            models.CheckConstraint(
                name="demo_accounts_have_no_powers",
                condition=models.Q(is_demo=False) | models.Q(is_admin=False, can_create_courses=False),
                violation_error_message=_("A demo account cannot administer the site or create courses."),
            )
        ]

    def __str__(self) -> str:
        return f"{self.name} <{self.sign_in_name}>"

    def clean(self) -> None:
        self.login = normal_login(self.login)

    @property
    def sign_in_name(self) -> str:
        """What the user types on the sign-in page."""
        return self.claimed_email or self.login

    @property
    def address(self) -> str:
        """Empty for an account that signs in with a username."""
        return self.login if "@" in self.login else ""

    # Django's admin asks these three; Fairmark has one kind of administrator.

    @property
    def is_staff(self) -> bool:
        return self.is_admin

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_active and self.is_admin

    def has_module_perms(self, app_label: str) -> bool:
        return self.has_perm(app_label)


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)  # the token itself is shown once and never stored
    created_at = models.DateTimeField(default=timezone.now)
    can_write = models.BooleanField(default=True)
    course_id = models.UUIDField(null=True, blank=True)  # the one course that it reaches; otherwise all its owner's
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_on = models.DateField(null=True, blank=True)


class SecondFactor(models.Model):
    """An authenticator app, which its owner has shown to work."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="second_factor")
    secret = models.CharField(max_length=32)  # not encrypted; docs/security.md says why
    last_step = models.BigIntegerField()  # the half minute of the last code that was taken; none up to it is again
    recovery_digests = models.JSONField(default=list)

    class Meta:
        verbose_name = _("two-factor sign-in")


class ProviderLink(models.Model):
    """Who an account's owner is at the single sign-on provider."""

    user = models.ForeignKey(User, models.CASCADE, related_name="provider_links")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(_("id at the provider"), max_length=255)
    given_login = models.CharField(max_length=254, blank=True)  # the account's login, if it came from the provider

    class Meta:
        verbose_name = _("single sign-on link")
        verbose_name_plural = _("single sign-on links")
        constraints = [
            models.UniqueConstraint(name="one_account_per_provider_subject", fields=["issuer", "subject"]),
            models.UniqueConstraint(name="one_provider_subject_per_account", fields=["user", "issuer"]),
        ]

    def __str__(self) -> str:
        return self.issuer


class Tally(models.Model):
    """How often something has been tried in the present period of a limit."""

    key = models.CharField(max_length=64, primary_key=True)  # a keyed hash, so it holds nobody's address
    count = models.PositiveIntegerField(default=0)
    ends_at = models.DateTimeField(db_index=True)
