import uuid

from fairmark.courses.schedule import Phase
from fairmark.reviews.models import Review
from fairmark.submissions.models import Submission
from tests.app.routes import ALWAYS, FROM_REVIEWING, OWNER, PUBLISHED, REVIEWING, STAFF, STUDENTS, Rule

KEY = uuid.UUID(int=1)
LINE = {"file": 0, "member": 0, "first": 1, "last": 1}
RULES = {
    "review-work": Rule(OWNER, refusal=404),
    "line-comment": Rule(OWNER, {"key": uuid.UUID(int=2), "revision": 0, "text": "Why?", **LINE}, REVIEWING, 404),
    "line-comment-delete": Rule(OWNER, {"key": KEY, "revision": 1}, REVIEWING, refusal=404),
    "work-preview": Rule(STUDENTS, students_from=ALWAYS - {Phase.UPCOMING}),
    "work-commented": Rule(OWNER, names={"version_id": "own_version_id"}, students_from=PUBLISHED),
    "version-work": Rule(STAFF, names={"version_id": "own_version_id"}),
    "version-comments": Rule(STAFF, names={"version_id": "own_version_id"}),
    "sample-work": Rule(STUDENTS | STAFF, students_from=FROM_REVIEWING),
}


def furnish(cohort, world, phase):
    if "submission_id" in world:
        world["own_version_id"] = Submission.objects.get(pk=world["submission_id"]).current_id
    if "review_id" in world:
        for review in Review.objects.filter(assignment=cohort.assignment):
            review.line_comments.create(key=KEY, position=0, member=0, first=1, last=1, text="Unclear.")
