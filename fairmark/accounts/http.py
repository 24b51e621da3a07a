from datetime import datetime

from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails

from fairmark.accounts.models import User


class Request(HttpRequest):
    """A request as the middleware hands it to a view that needs a sign-in."""

    user: User
    received_at: datetime
    htmx: HtmxDetails
