from fairmark.courses.schedule import Phase
from tests.app.routes import ALWAYS, INSTRUCTOR, STUDENTS, Rule

LATER = {"submissions_close_at": "2028-01-01T00:00"}

RULES = {
    "extension": Rule(INSTRUCTOR, LATER, ALWAYS - {Phase.PUBLISHED}),
    "extension-remove": Rule(INSTRUCTOR, writes=ALWAYS),
    "penalty-waive": Rule(INSTRUCTOR),
    "extension-finish": Rule(STUDENTS, writes=ALWAYS - {Phase.UPCOMING, Phase.SUBMITTING}),
}
