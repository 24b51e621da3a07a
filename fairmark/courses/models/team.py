from django.db import models

from fairmark.courses.models.assignment import Assignment
from fairmark.courses.models.course import Enrolment

TEAM_NAME_LENGTH = 254  # as long as a roster's group


class Team(models.Model):
    """The author of a submission. A student who works alone is a team of one."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="teams")
    students = models.ManyToManyField(Enrolment, through="TeamMember", related_name="teams")
    name = models.CharField(max_length=TEAM_NAME_LENGTH, blank=True)  # empty for a student who works alone
    # Those who left after it had handed in. They know the work, and never review it.
    former_students = models.ManyToManyField(Enrolment, related_name="former_teams")
    is_penalty_waived = models.BooleanField(default=False)  # for its late work


class TeamMember(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="members")
    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="team_members")
    student = models.ForeignKey(Enrolment, models.PROTECT, related_name="memberships", db_index=False)
    # Set by a team change in the late window, if the student could already read the model answer or practice samples.
    answers_seen_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_team_per_student", fields=["student", "assignment"])]
