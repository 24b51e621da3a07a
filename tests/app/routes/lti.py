from django.utils import timezone

from fairmark.lti.vocabulary import WRITE_COLUMNS
from tests.app.routes import ALWAYS, EVERYONE, INSTRUCTOR, Rule
from tests.app.stand_in_lms import register

RULES = {
    "lti-keys": Rule(EVERYONE),
    # Whoever is signed in, these go by what the LMS sends.
    "lti-login": Rule(EVERYONE, answers=400),
    "lti-launch": Rule(EVERYONE, answers=400),
    "lti-choose": Rule(EVERYONE, answers=400),
    "lti-register": Rule(EVERYONE, answers=400),
    "lti-enter": Rule(EVERYONE),
    "lti-connect": Rule(EVERYONE),
    "lti-course": Rule(INSTRUCTOR),
    "lti-sync": Rule(INSTRUCTOR, writes=ALWAYS),
    "lti-unlink": Rule(INSTRUCTOR, writes=ALWAYS),
    "lti-grades": Rule(INSTRUCTOR),
    "lti-retry": Rule(INSTRUCTOR, writes=ALWAYS),
    "lti-column": Rule(INSTRUCTOR, writes=ALWAYS),
}


def furnish(cohort, world, phase):
    url = "https://lms.uni.example"
    link = register(url).links.create(
        course=cohort.course, context_id="1", roster_url=url, columns_url=url, scopes=[WRITE_COLUMNS]
    )
    link.members.create(subject="1", role="student", place=cohort.students[0], seen_at=timezone.now())
