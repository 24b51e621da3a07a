"""Who may use each route. A module here has `RULES`, and may have `furnish` to make what its routes name."""

from dataclasses import dataclass, field

from fairmark.courses.schedule import Phase

# "student" owns the work, the reviews and the token that the routes name. "classmate" owns none of them.
STUDENTS = {"student", "classmate"}
STAFF = {"ta", "instructor"}
OUTSIDERS = {"other instructor", "unapproved", "administrator"}
SIGNED_IN = STUDENTS | STAFF | OUTSIDERS
EVERYONE = SIGNED_IN | {"visitor"}
OWNER, INSTRUCTOR = {"student"}, {"instructor"}

ALWAYS = set(Phase)
REVIEWING = {Phase.REVIEWING}
FROM_REVIEWING = {Phase.REVIEWING, Phase.GRADING, Phase.PUBLISHED}
CLOSED = {Phase.GRADING, Phase.PUBLISHED}
PUBLISHED = {Phase.PUBLISHED}


@dataclass
class Rule:
    who: set
    data: dict = field(default_factory=dict)  # what to post; a value that is a key of the world is looked up
    writes: set = field(default_factory=set)  # the phases in which that post changes something
    refusal: int | None = None  # the status for others, if it is not the usual one
    answers: int | None = None  # the status for those who may, if the route needs more than a test's post gives
    names: dict = field(default_factory=dict)  # which object of the world a part of the path is
    students_from: set = field(default_factory=ALWAYS.copy)  # the phases in which it is there for students
