"""How moments and deadlines are written."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.utils.dateformat import format as format_date
from django.utils.translation import gettext as _


def last_minute(end: datetime) -> datetime:
    """The last minute that a deadline includes. What is stored is its exclusive end."""
    return (end - timedelta(microseconds=1)).replace(second=0, microsecond=0)


def moment(when: datetime, zone: str, *, seconds: bool = False) -> str:
    local = when.astimezone(ZoneInfo(zone))
    name = local.tzname() or ""
    # Zones without an abbreviation give a bare offset, such as +03.
    name = name if name.isalpha() else f"UTC{name}"
    # Translators: patterns for Django's date filter, such as "Mon 1 Mar 2027, 23:59".
    pattern = _("D j M Y, H:i:s") if seconds else _("D j M Y, H:i")
    return f"{format_date(local, pattern)} {name}"


def deadline(end: datetime, zone: str) -> str:
    return moment(last_minute(end), zone)
