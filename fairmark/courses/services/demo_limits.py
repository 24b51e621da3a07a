"""Demo accounts stay in their demo course, and real people stay out of it."""

import re

from django.utils.translation import gettext as _

from fairmark.accounts.models import User
from fairmark.common.errors import Refused
from fairmark.courses.models import Course

# Set aside for examples, so they are nobody's address.
_INVENTED = re.compile(r"(\.example|[@.]example\.(com|edu|net|org))$")


def require_address_fits(course: Course, address: str) -> None:
    if course.is_demo and address and not _INVENTED.search(address):
        raise Refused(
            _(
                "The demo course takes only invented addresses, at example.edu or ending in .example, "
                "and not %(address)s."
            )
            % {"address": address}
        )


def require_account_fits(course: Course, user: User) -> None:
    if course.is_demo and not user.is_demo:
        raise Refused(_("Only demo accounts can join a demo course."))
    if user.is_demo and (
        not course.is_demo
        or user.enrolments.exclude(course=course).exists()
        or user.join_requests.exclude(course=course).exists()
    ):
        raise Refused(_("A demo account cannot join another course. Sign out and use an account of your own."))
