"""The account behind a person in an LMS."""

import secrets

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.utils.translation import gettext as _

from fairmark.accounts.models import User
from fairmark.common.errors import Refused
from fairmark.lti.message import Message
from fairmark.lti.models import Identity, Platform


def user_of(platform: Platform, subject: str) -> User | None:
    return User.objects.filter(lms_identities__platform=platform, lms_identities__subject=subject).first()


@transaction.atomic
def account_create(platform: Platform, message: Message) -> User:
    """It has no address, since the LMS's word for one must neither claim it nor let its owner reset a way in."""
    user = User.objects.create(
        login=f"lms-{secrets.token_hex(6)}",
        name=message.person.name or str(message.role.label),
        password=make_password(None),
    )
    identity, is_new = platform.identities.get_or_create(
        subject=message.subject, defaults={"user": user, "made_the_account": True}
    )
    if not is_new:  # another tab was first
        user.delete()
    return identity.user


@transaction.atomic
def account_connect(platform: Platform, subject: str, user: User, *, former_id: int | None) -> None:
    """They have just proved the launch and `user`, and before that the account `former_id`, which this replaces."""
    if user.is_demo:
        raise Refused(_("A demo account cannot be connected to an LMS."))
    identity = Identity.objects.select_for_update().get_or_create(
        platform=platform, subject=subject, defaults={"user": user, "made_the_account": False}
    )[0]
    former = identity.user
    if former == user:
        return
    if former.pk != former_id or not identity.made_the_account or former.is_admin:
        raise Refused(
            _("%(lms)s is connected to another account of yours. Fairmark's administrator can undo that.")
            % {"lms": platform}
        )
    if shared := former.enrolments.filter(course__enrolments__user=user).first():
        raise Refused(
            _("Both accounts have a place in %(course)s. Ask its instructor to remove one.") % {"course": shared.course}
        )
    former.enrolments.update(user=user)
    former.lms_identities.update(user=user, made_the_account=False)
    former.delete()
