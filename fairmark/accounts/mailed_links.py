"""Mail that anyone can ask for by typing an address."""

from datetime import datetime, timedelta

from django.db import transaction
from django.utils.crypto import salted_hmac

from fairmark.accounts.limits import ADDRESS_MAILS, CLIENT_MAILS, MAIL_PAUSE, TooOften, spend
from fairmark.accounts.models import normal_login
from fairmark.mail.models import Message
from fairmark.mail.outbox import messages_queue

TRIED_FOR = timedelta(hours=3)  # shorter than other mail, which also puts it ahead in the queue


@transaction.atomic
def link_mail_request(kind: str, address: str, *, client: str, now: datetime, about: str = "", place: int = 0) -> None:
    address = normal_login(address)
    mail = (kind, address, about, place)  # so that asking for one link does not use up another
    spend((CLIENT_MAILS, client), now=now)
    try:
        spend((MAIL_PAUSE, mail), (ADDRESS_MAILS, mail), now=now)
    except TooOften:
        return  # the address has links that still work, and a stranger need not learn that it has asked for them
    topic = salted_hmac(kind, address, algorithm="sha256").hexdigest()
    message = Message(kind=kind, topic=topic, occasion=f"{about}/{now:%Y-%m-%dT%H:%M}", place=place, to=address)
    messages_queue([message], now=now, tried_for=TRIED_FOR)
