"""What a student is told about a submission's outcome, in the pages and in the API."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from fairmark.common.times import moment
from fairmark.courses.policy import Seat
from fairmark.submissions.lateness import describe_late_penalty
from fairmark.submissions.models import PendingSubmission, Version
from fairmark.submissions.selectors import own_version

EXPIRED = gettext_lazy("The files did not all arrive within an hour.")


def describe_receipt(version: Version) -> str:
    if version.is_late:
        confirmation = _("Your work is in, late. Its receipt is %(receipt)s.")
    else:
        confirmation = _("Your work is in. Its receipt is %(receipt)s.")
    return f"{confirmation % {'receipt': version.receipt}} {describe_late_penalty(version)}".strip()


def describe_pending(seat: Seat, pending: PendingSubmission) -> str:
    message = _(
        "Not submitted yet: your files are still uploading. If they all arrive by %(expires_at)s, your work counts "
        "as submitted on %(received_at)s. Changes made after that are not part of it."
    )
    time_zone = seat.course.time_zone
    return message % {
        "expires_at": moment(pending.expires_at, time_zone),
        "received_at": moment(pending.received_at, time_zone, seconds=True),
    }


def describe_failure(seat: Seat, pending: PendingSubmission) -> str:
    """For a pending submission that has failed, or has expired and awaits the periodic task."""
    received_at = moment(pending.received_at, seat.course.time_zone, seconds=True)
    summary = _("The work that you began sending on %(received_at)s was not submitted.") % {"received_at": received_at}
    if version := own_version(seat):
        outcome = _("Version %(number)s stands.") % {"number": version.number}
    else:
        outcome = _("You have no submission.")
    return f"{summary} {pending.error or EXPIRED} {outcome}"
