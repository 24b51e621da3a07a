from django.db import models

from fairmark.courses.models import Assignment, Enrolment


class TeamInvitation(models.Model):
    """One student asks another into their team.

    It names an address and not a student, so that sending one cannot tell who is enrolled.
    """

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="team_invitations", db_index=False)
    sender = models.ForeignKey(Enrolment, models.CASCADE, related_name="+")
    address = models.CharField(max_length=254)  # in lower case
    is_declined = models.BooleanField(default=False)  # the sender is not told

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(name="one_invitation_per_address", fields=["assignment", "address", "sender"])
        ]
