"""Short ways to make teams through the pages."""

from fairmark.teams.lineups import class_lineups
from tests.app.cohort import words


def confirm(cohort, preview):
    return cohort.press("teams-confirm", groups=preview.context["groups"], key=preview.context["plan"].key)


def preview_move(cohort, students, to="new"):
    """`to` may be a student, for their team."""
    to = to.memberships.get(assignment=cohort.assignment).team_id if hasattr(to, "memberships") else to
    return cohort.press("teams-move", students=[student.pk for student in students], to=to)


def move(cohort, students, to="new"):
    """Return the words of the preview."""
    preview = preview_move(cohort, students, to)
    assert "The teams have been saved" in words(confirm(cohort, preview))
    return words(preview)


def pair_up(cohort):
    for start in range(0, len(cohort.students), 2):
        move(cohort, cohort.students[start : start + 2])
    return cohort


def teams_of(cohort):
    """Named teams, with their members as positions in the list of students."""
    named = [lineup for lineup in class_lineups(cohort.assignment) if lineup.name]
    return {lineup.name: sorted(map(cohort.students.index, lineup.members)) for lineup in named}


def set_on(students, field, values):
    for student, value in zip(students, values, strict=True):
        setattr(student, field, value)
        student.save()
