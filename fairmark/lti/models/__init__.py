from fairmark.lti.models.course import Link, Member, Placement, Score
from fairmark.lti.models.platform import AccessToken, Identity, Launch, Platform, RegistrationLink, ToolKey

__all__ = [
    "AccessToken",
    "Identity",
    "Launch",
    "Link",
    "Member",
    "Placement",
    "Platform",
    "RegistrationLink",
    "Score",
    "ToolKey",
]
