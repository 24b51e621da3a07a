"""A conversation with the mail server, in steps, because what a failure means depends on the step."""

import re
import smtplib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.core.mail import mailers
from django.core.mail.backends.smtp import EmailBackend
from django.utils.encoding import punycode
from django.utils.translation import gettext as _

from fairmark.mail.writing import site_host

CLOSING = 421
MAX_REPLY_CHARACTERS = 500


class Rejected(Exception):
    """The server did not take this message, and is ready for the next."""

    def __init__(self, code: int, reply: bytes | str) -> None:
        super().__init__(_described(code, reply))
        self.is_permanent = code >= 500


class Unavailable(Exception):
    """The server takes no mail from us for now. A wrong password counts: the administrator can mend it."""


class CutOff(Unavailable):
    """The line broke while a message was on it, so nobody knows whether the server has that message."""


class Session:
    def __init__(self, connection: smtplib.SMTP) -> None:
        self.connection = connection
        self.is_midway = False  # the server has taken the sender, and the message is not through

    def address(self, to: str) -> None:
        """Name the sender and the recipient. Nothing is sent yet."""
        with _failures_as(Unavailable):
            self.connection.ehlo_or_helo_if_needed()
            if self.is_midway:
                self.connection.rset()
            self.is_midway = False
            code, reply = self.connection.mail(settings.DEFAULT_FROM_EMAIL)
            if code != 250:
                raise Unavailable(_described(code, reply))
            self.is_midway = True
            local_part, _separator, domain = to.rpartition("@")
            _require_accepted(*self.connection.rcpt(f"{local_part}@{punycode(domain)}"))

    def hand_over(self, content: bytes) -> None:
        with _failures_as(CutOff):
            try:
                _require_accepted(*self.connection.data(content))
            except smtplib.SMTPDataError as refusal:
                _require_accepted(refusal.smtp_code, refusal.smtp_error)
                raise
        self.is_midway = False


@contextmanager
def connected() -> Iterator[Session]:
    backend = mailers.default
    assert isinstance(backend, EmailBackend)
    try:
        with _failures_as(Unavailable):
            backend.open()
        assert backend.connection
        yield Session(backend.connection)
    finally:
        with suppress(OSError):  # a failed goodbye changes nothing
            backend.close()


def _require_accepted(code: int, reply: bytes | str) -> None:
    if code == CLOSING:
        raise Unavailable(_described(code, reply))
    if not 200 <= code < 300:
        raise Rejected(code, reply)


@contextmanager
def _failures_as(failure: type[Unavailable]) -> Iterator[None]:
    try:
        yield
    except smtplib.SMTPResponseException as error:
        raise failure(_described(error.smtp_code, error.smtp_error)) from error
    except OSError as error:  # so are the errors of smtplib and ssl
        raise failure(_("The connection to the mail server failed: %(cause)s") % {"cause": error}) from error


def _described(code: int, reply: bytes | str) -> str:
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    text = re.sub(rf"{re.escape(site_host())}\S*/\S*", "…", text)  # spam filters quote the link that they dislike
    said = _("The mail server said: %(code)d %(text)s") % {"code": code, "text": text}
    return " ".join(said.replace("\0", "").split())[:MAX_REPLY_CHARACTERS]
