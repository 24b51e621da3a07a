from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from fairmark.accounts.models import User
from fairmark.courses.services.course import new_code
from fairmark.lti.hosts import LONGEST_URL, origin_of, validate_hosts, validate_url

LONGEST_ID = 255  # as the specification has it


class ToolKey(models.Model):
    """A key that Fairmark signs with. It is in the database so that every host, and every backup, has it."""

    kid = models.CharField(_("key id"), max_length=32, unique=True, default=new_code)
    private_jwk = models.JSONField()  # emptied when the key is retired
    public_jwk = models.JSONField(_("public key"))
    is_current = models.BooleanField(_("in use"), default=True)
    created_at = models.DateTimeField(_("created at"), default=timezone.now)
    published_until = models.DateTimeField(_("published until"), null=True)

    class Meta:
        verbose_name = _("signing key")
        verbose_name_plural = _("signing keys")
        constraints = [
            models.UniqueConstraint(name="one_current_key", fields=["is_current"], condition=models.Q(is_current=True))
        ]

    def __str__(self) -> str:
        return self.kid


class Terms(models.Model):
    """What the administrator decides about an LMS, however it is registered."""

    name = models.CharField(_("name"), max_length=100, help_text=_("As its users know it, such as Canvas."))
    hosts = models.TextField(
        _("hosts"),
        validators=[validate_hosts],
        help_text=_(
            "One to a line, like https://lms.uni.example. Fairmark calls no others on this LMS's behalf. "
            "For hosted Canvas, add https://canvas.instructure.com and https://sso.canvaslms.com."
        ),
    )
    instructors_create_courses = models.BooleanField(
        _("its instructors may create courses"),
        default=False,
        help_text=_("Otherwise they need an account that may, or a course that they already teach here."),
    )

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @property
    def origins(self) -> set[str]:
        return {origin_of(line) for line in self.hosts.split()}


class RegistrationLink(Terms):
    """Lets one LMS register itself, once."""

    code = models.CharField(max_length=32, unique=True, default=new_code, editable=False)
    created_at = models.DateTimeField(_("created at"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("registration link")
        verbose_name_plural = _("registration links")


class Platform(Terms):
    """One registration with an LMS. Institutions can share an issuer, so the client id tells them apart."""

    issuer = models.CharField(_("issuer"), max_length=LONGEST_ID, help_text=_("Also called the platform ID."))
    client_id = models.CharField(_("client ID"), max_length=LONGEST_ID)
    deployment_ids = models.TextField(
        _("deployment IDs"),
        blank=True,
        help_text=_("One to a line. With none, every deployment of this client is accepted."),
    )
    login_url = models.CharField(_("authentication URL"), max_length=LONGEST_URL, validators=[validate_url])
    token_url = models.CharField(_("access token URL"), max_length=LONGEST_URL, validators=[validate_url])
    keys_url = models.CharField(_("public keyset URL"), max_length=LONGEST_URL, validators=[validate_url])
    audience = models.CharField(
        _("token audience"), max_length=LONGEST_URL, blank=True, help_text=_("Only if it is not the access token URL.")
    )
    is_active = models.BooleanField(
        _("active"), default=True, help_text=_("Turn this off to stop launches and grades.")
    )

    keys = models.JSONField(default=list, editable=False)
    keys_fetched_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = _("platform")
        verbose_name_plural = _("platforms")
        constraints = [models.UniqueConstraint(name="one_platform_per_client", fields=["issuer", "client_id"])]

    @property
    def origins(self) -> set[str]:
        return super().origins | {origin_of(url) for url in (self.login_url, self.token_url, self.keys_url)}


class AccessToken(models.Model):
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="tokens", db_index=False)
    scope = models.CharField(max_length=100)
    token = models.TextField()
    expires_at = models.DateTimeField()

    class Meta:
        verbose_name = _("access token")
        verbose_name_plural = _("access tokens")
        constraints = [models.UniqueConstraint(name="one_token_per_scope", fields=["platform", "scope"])]

    def __str__(self) -> str:
        return str(self.pk)


class Identity(models.Model):
    """The account that a launch signs in to. Only this decides it, and never an address."""

    platform = models.ForeignKey(
        Platform, models.CASCADE, verbose_name=_("platform"), related_name="identities", db_index=False
    )
    subject = models.CharField(_("subject"), max_length=LONGEST_ID, help_text=_("The LMS's id for the person."))
    user = models.ForeignKey(User, models.CASCADE, verbose_name=_("user"), related_name="lms_identities")
    made_the_account = models.BooleanField(editable=False)

    class Meta:
        verbose_name = _("identity")
        verbose_name_plural = _("identities")
        constraints = [models.UniqueConstraint(name="one_account_per_subject", fields=["platform", "subject"])]

    def __str__(self) -> str:
        """No name: the admin's log keeps this, and outlives an erased student."""
        return _("Identity %(number)s") % {"number": self.pk}


class Launch(models.Model):
    """A token that was accepted. The row is what spends its nonce, so it outlasts the login that issued it."""

    nonce = models.CharField(max_length=32, primary_key=True)
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="+")
    message = models.JSONField(null=True)  # until the launch has arrived
    has_signed_in = models.BooleanField(default=False)
    created_at = models.DateTimeField(db_index=True)

    class Meta:
        verbose_name = _("launch")
        verbose_name_plural = _("launches")

    def __str__(self) -> str:
        return f"{self.created_at:%Y-%m-%d %H:%M} UTC"
