import uuid

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _


class Message(models.Model):
    """One mail to one person. Its text is written as it is sent and never stored, so neither are its links."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        SENDING = "sending", _("Sending")
        SENT = "sent", _("Sent")
        SKIPPED = "skipped", _("Not needed")
        FAILED = "failed", _("Failed")
        UNCONFIRMED = "unconfirmed", _("May not have been sent")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)  # also makes the Message-ID

    # Together these say which mail this is, so that queueing it again does nothing.
    kind = models.CharField(_("kind"), max_length=30)
    topic = models.CharField(max_length=64)  # such as an assignment's id
    occasion = models.CharField(max_length=64)  # such as one of its deadlines
    place = models.BigIntegerField(default=0)  # the recipient's enrolment, if the mail is from a course

    to = models.CharField(_("recipient"), max_length=254)
    state = models.CharField(_("state"), max_length=12, choices=State, default=State.WAITING)
    attempts = models.PositiveIntegerField(_("attempts"), default=0)
    error = models.TextField(_("error"), blank=True)
    created_at = models.DateTimeField(_("queued"), db_index=True)
    due_at = models.DateTimeField(_("next attempt"))  # while sending: when its worker is taken for dead
    expires_at = models.DateTimeField(_("tried until"))
    sent_at = models.DateTimeField(_("sent"), null=True, blank=True, db_index=True)

    class Meta:
        verbose_name = _("message")
        verbose_name_plural = _("messages")
        constraints = [models.UniqueConstraint(name="each_message_once", fields=["kind", "topic", "place", "occasion"])]
        indexes = [models.Index(fields=["state", "due_at"]), models.Index(fields=["kind", "created_at"])]

    def __str__(self) -> str:
        return f"{self.kind} → {self.to or '–'}"


UNDELIVERED = (Message.State.FAILED, Message.State.UNCONFIRMED)


class Preferences(models.Model):
    """How someone hears from their courses. Without a row, they get all mail and have no calendar feed."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="preferences")
    wants_reminders = models.BooleanField(default=True)
    wants_news = models.BooleanField(default=True)
    calendar_code = models.CharField(max_length=32, unique=True, null=True, blank=True)
