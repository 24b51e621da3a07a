from fairmark.courses.models import Team
from fairmark.teams.bars import Bar
from tests.app.routes import ALWAYS, INSTRUCTOR, STUDENTS, Rule

# The assignment of this world has no teams and no self-assessment, so little here may write.
RULES = {
    "teams": Rule(INSTRUCTOR),
    "teams-csv": Rule(INSTRUCTOR),
    "team-rename": Rule(INSTRUCTOR, {"name": "Otters"}, ALWAYS),
    "teams-make": Rule(INSTRUCTOR, {"way": "random", "size": 2}),
    "teams-move": Rule(INSTRUCTOR, {"students": "student_id", "to": "new"}),
    "teams-confirm": Rule(INSTRUCTOR),
    "own-team": Rule(STUDENTS, {"address": "someone@uni.example"}),
    "team-leave": Rule(STUDENTS),
    "team-invitation": Rule(STUDENTS),
    "team-invitation-cancel": Rule(STUDENTS),
    "bars": Rule(INSTRUCTOR, {"one": "student_id", "other": "unbarred_id"}, ALWAYS),
    "bar-remove": Rule(INSTRUCTOR, writes=ALWAYS),
    "self-assessment": Rule(STUDENTS, {"grade": 5}),
}


def furnish(cohort, world, phase):
    one, other = cohort.students[3:5]
    one.barred.add(other)
    world["bar_id"] = Bar.objects.get(from_enrolment=one).pk
    world["unbarred_id"] = other.pk
    world["team_id"] = Team.objects.create(assignment=cohort.assignment, name="Team 1").pk
    world["invitation_id"] = cohort.assignment.team_invitations.create(sender=one, address=other.login).pk
