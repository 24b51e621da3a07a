"""Turning a row of the outbox into a mail. An app's `letters` module says how each of its kinds is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from email import policy
from email.header import Header
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMessage
from django.urls import reverse
from django.utils.encoding import punycode
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext as _

from fairmark.mail.models import Message

_POLICY = policy.SMTP.clone(refold_source="none")  # a header set with `set_raw` is written unchanged


@dataclass(frozen=True)
class Letter:
    to: str
    subject: str
    paragraphs: Sequence[str]
    opt_out_link: str = ""


# Is given messages of one kind, topic and occasion, and leaves out those that are no longer true or wanted.
type Writer = Callable[[Sequence[Message], datetime], dict[Message, Letter]]
_writers: dict[str, Writer] = {}


def writes(*kinds: str) -> Callable[[Writer], Writer]:
    def register(writer: Writer) -> Writer:
        _writers.update(dict.fromkeys(kinds, writer))
        return writer

    return register


def letters_for(alike: Sequence[Message], now: datetime) -> dict[Message, Letter]:
    autodiscover_modules("letters")
    return _writers[alike[0].kind](alike, now)


def link(route: str, *arguments: object) -> str:
    return f"{settings.SITE_URL}{reverse(route, args=arguments)}"


def site_host() -> str:
    return str(urlsplit(settings.SITE_URL).hostname)


def as_bytes(message: Message, letter: Letter) -> bytes:
    # `EmailMessage` would decode =?…?= in a subject, and turn a long URL into encoded words, which no client follows.
    raw_headers = {"Message-ID": f"<{message.pk}@{punycode(site_host())}>", "Auto-Submitted": "auto-generated"}
    body = "\n\n".join(map(_one_line, letter.paragraphs))
    if letter.opt_out_link:
        body += "\n\n-- \n" + _("To stop email from this course: %(link)s") % {"link": letter.opt_out_link}
        raw_headers["List-Unsubscribe"] = f"<{letter.opt_out_link}>"
        raw_headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"  # RFC 8058
    subject = _one_line(letter.subject)
    charset = "us-ascii" if subject.isascii() and "=?" not in subject else "utf-8"
    raw_headers["Subject"] = Header(subject, charset, header_name="Subject").encode()
    mail = EmailMessage(body=f"{body}\n", to=[letter.to]).message(policy=_POLICY)
    for name, value in raw_headers.items():
        del mail[name]
        mail.set_raw(name, value)
    return mail.as_bytes()


def _one_line(text: str) -> str:
    """Titles and names are users' text, and must not start a header or a paragraph of their own."""
    return " ".join(text.split())
