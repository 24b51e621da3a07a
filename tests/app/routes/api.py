"""The API's rules are by method and name. test_api_teams.py has what needs teams or a self-assessment."""

import uuid

from fairmark.courses.schedule import Phase
from fairmark.insights.reports import report_request
from fairmark.jobs.running import job_run
from fairmark.rosters.plan import Choices, plan_for
from fairmark.sheets.roster import open_roster
from tests.app.routes import (
    ALWAYS,
    CLOSED,
    FROM_REVIEWING,
    INSTRUCTOR,
    OWNER,
    PUBLISHED,
    REVIEWING,
    SIGNED_IN,
    STAFF,
    STUDENTS,
    Rule,
)

RULES = {"schema-page": Rule(SIGNED_IN)}

MEMBERS, OPENED = STUDENTS | STAFF, ALWAYS - {Phase.UPCOMING}
COURSE = {"title": "New", "time_zone": "UTC"}
DATES = {"submissions_close_at": "2028-01-02T00:00Z", "reviews_close_at": "2028-01-03T00:00Z"}
RUBRIC = {"criteria": [], "staff_notes": "Look for the base case"}
SUBMITTED, STUDENT = {"review_id": "submitted_id"}, {"place_id": "student_id"}


def reading(routes, who, **more):
    return {f"GET {name}": Rule(who, **more) for name in routes.split()}


OPERATIONS = {
    **reading("me courses schema", SIGNED_IN),
    **reading("course assignments assignment samples", MEMBERS),
    **reading("people person join-requests history extensions teams bars rulings", INSTRUCTOR),
    **reading("publish-preview publish-changes publications", INSTRUCTOR),
    **reading("teams-csv assignment-zip lms-csv course-zip student-zip", INSTRUCTOR),
    **reading("what-if what-if-moves", INSTRUCTOR, names={"needs": "trial_id"}),
    **reading("overview students submissions submission reviews checks run-start run curve grades gradebook", STAFF),
    **reading("quality reviewers flags appeals reviews-csv grades-csv published-csv", STAFF),
    **reading("gradebook-csv gradebook-xlsx", STAFF),
    **reading("own-team standing own-zip", STUDENTS),
    **reading("review lines line-comments reviewed-file", OWNER, refusal=404),
    **reading("original-file copy-file", OWNER | STAFF),
    "GET rubric": Rule(MEMBERS, students_from=OPENED),
    "GET own-work": Rule(STUDENTS, students_from=OPENED),
    "GET self-assessment": Rule(STUDENTS, students_from=set()),
    "GET team-invitation": Rule(STUDENTS, students_from=set()),
    "GET sample-file": Rule(MEMBERS, students_from=FROM_REVIEWING),
    "GET results": Rule(STUDENTS, students_from=PUBLISHED),
    "PATCH me": Rule(SIGNED_IN, {"wants_news": False}, ALWAYS),
    "PUT calendar": Rule(SIGNED_IN, writes=ALWAYS),
    "DELETE calendar": Rule(SIGNED_IN, writes=ALWAYS),
    "POST courses": Rule({"instructor", "other instructor"}, COURSE, ALWAYS, refusal=403),
    "PATCH course": Rule(INSTRUCTOR, COURSE, ALWAYS),
    "POST course-copy": Rule(INSTRUCTOR, {"title": "Again", "starts_on": "2027-09-06"}, ALWAYS),
    "PUT archive": Rule(INSTRUCTOR, writes=ALWAYS),
    "DELETE archive": Rule(INSTRUCTOR, writes=ALWAYS),
    "PUT join-link": Rule(INSTRUCTOR, writes=ALWAYS),
    "DELETE join-link": Rule(INSTRUCTOR, writes=ALWAYS),
    "POST people": Rule(INSTRUCTOR, {"people": "new@uni.example", "role": "ta"}, ALWAYS),
    "PATCH person": Rule(INSTRUCTOR, {"email": "corrected@uni.example"}, ALWAYS),
    "DELETE person": Rule(INSTRUCTOR, writes=ALWAYS),
    "POST person-link": Rule(INSTRUCTOR, writes=ALWAYS),
    "PUT dropped": Rule(INSTRUCTOR, writes=ALWAYS, names=STUDENT),
    "DELETE dropped": Rule(INSTRUCTOR, writes=ALWAYS, names=STUDENT),
    "POST erase": Rule(INSTRUCTOR, {"login": "erased_login"}, ALWAYS, names={"student_id": "erased_id"}),
    "POST join-requests": Rule(INSTRUCTOR, {"requests": ["request_id"], "approve": True}, ALWAYS),
    "POST invitations": Rule(INSTRUCTOR),  # with no mail server
    "POST rosters": Rule(INSTRUCTOR, {"text": "new@uni.example"}, ALWAYS),
    "DELETE roster": Rule(INSTRUCTOR, writes=ALWAYS),
    "POST roster-preview": Rule(INSTRUCTOR),
    "POST roster-confirm": Rule(INSTRUCTOR, {"key": "roster_key"}, ALWAYS),
    "POST assignments": Rule(INSTRUCTOR, {"title": "New", **DATES}, ALWAYS),
    "PATCH assignment": Rule(INSTRUCTOR, {"title": "New"}, ALWAYS),
    "POST end-phase": Rule(INSTRUCTOR, {"phase": "phase"}, ALWAYS - CLOSED),
    "PUT rubric": Rule(INSTRUCTOR, RUBRIC, ALWAYS),
    "POST rubric-preview": Rule(INSTRUCTOR, RUBRIC),
    "PUT extension": Rule(INSTRUCTOR, DATES, ALWAYS - PUBLISHED),
    "DELETE extension": Rule(INSTRUCTOR, writes=ALWAYS),
    "PUT waiver": Rule(INSTRUCTOR),
    "DELETE waiver": Rule(INSTRUCTOR),
    "POST teams": Rule(INSTRUCTOR, {"key": "made up"}, answers=400),
    "PUT team-name": Rule(INSTRUCTOR, {"name": "Otters"}, ALWAYS),
    **{
        f"POST teams-{way}": Rule(INSTRUCTOR) for way in ("at-random", "from-file", "from-roster", "as-earlier", "move")
    },
    "POST bars": Rule(INSTRUCTOR, {"one": "student_id", "other": "unbarred_id"}, ALWAYS),
    "DELETE bar": Rule(INSTRUCTOR, writes=ALWAYS),
    "POST team-leave": Rule(STUDENTS, {"team": "team_id"}),
    "POST team-invitations": Rule(STUDENTS, {"address": "someone@uni.example"}),
    "DELETE team-invitation": Rule(STUDENTS),
    "POST team-accept": Rule(STUDENTS, {"key": "made up"}, students_from=set()),
    "POST own-work": Rule(STUDENTS, {"text": "Another go"}, {Phase.SUBMITTING}),
    "GET draft-uploads": Rule(STUDENTS),
    "POST draft-uploads": Rule(STUDENTS, {"reference": f"5:{'1' * 64}:essay.txt"}, {Phase.SUBMITTING}),
    "POST upload-chunks": Rule(STUDENTS, answers=400),  # it needs a multipart body, which test_uploads.py sends
    "GET draft-file": Rule(OWNER),
    "DELETE draft-file": Rule(OWNER, writes=ALWAYS),
    "DELETE pending-submission": Rule(STUDENTS),
    "POST final": Rule(STUDENTS, writes=FROM_REVIEWING),
    "PUT self-assessment": Rule(STUDENTS, {"grade": 5}),
    "POST samples": Rule(STAFF, {"text": "Another", "grade": 5, "reasons": "Why"}, ALWAYS),
    "PUT sample": Rule(STAFF, {"grade": 6, "reasons": "Why"}, ALWAYS),
    "DELETE sample": Rule(STAFF, writes=ALWAYS),
    "POST practise": Rule(STUDENTS, {"grade": 5, "comment": "Fine"}, REVIEWING, students_from=FROM_REVIEWING),
    "POST next-review": Rule(STUDENTS, writes=None),
    "POST review-submit": Rule(OWNER, {"grade": 5, "comment": "Good"}, REVIEWING, refusal=404),
    "POST review-decline": Rule(OWNER, {"reason": "Broken"}, REVIEWING, refusal=404),
    "PUT line-comment": Rule(OWNER, {"first": 1, "last": 1, "text": "Why?"}, REVIEWING, refusal=404),
    "DELETE line-comment": Rule(OWNER, writes=REVIEWING, refusal=404),
    "PUT staff-grade": Rule(STAFF, {"grade": 4}, FROM_REVIEWING),
    "DELETE staff-grade": Rule(STAFF, writes=ALWAYS),
    "PATCH review-judge": Rule(STAFF, {"rating": 3, "is_hidden": True}, FROM_REVIEWING, names=SUBMITTED),
    "POST check-next": Rule(STAFF, writes=FROM_REVIEWING),
    "POST check-grade": Rule({"ta"}, {"grade": 5}, FROM_REVIEWING, refusal=404),
    "POST check-skip": Rule({"ta"}, writes=FROM_REVIEWING, refusal=404),
    "POST run-start": Rule(STAFF, writes=ALWAYS),
    "PATCH curve": Rule(INSTRUCTOR, {"top": 100, "letters": "P 0", "shifts_to_staff": True}, ALWAYS),
    "POST anchors": Rule(INSTRUCTOR, {"crowd_grade": 9, "final_grade": 9}, ALWAYS),
    "DELETE anchor": Rule(INSTRUCTOR, writes=ALWAYS),
    "PUT student-anchor": Rule(INSTRUCTOR, {"final_grade": 9}, CLOSED),
    "POST rule-missing": Rule(INSTRUCTOR, {"kind": "zero"}, REVIEWING),
    "PUT ruling": Rule(INSTRUCTOR, {"kind": "excused"}, ALWAYS),
    "DELETE ruling": Rule(INSTRUCTOR, writes=ALWAYS),
    "POST quality": Rule(STAFF, writes=CLOSED),
    "PUT what-if": Rule(INSTRUCTOR, {"review_percent": 40}, CLOSED),
    "POST what-if-apply": Rule(INSTRUCTOR, {"trial": "any_trial_id"}, CLOSED),
    "POST publications": Rule(INSTRUCTOR, {"key": "draft_key"}, {Phase.GRADING}),
    "PUT helpful": Rule(STUDENTS, writes=PUBLISHED, students_from=PUBLISHED),
    "DELETE helpful": Rule(STUDENTS, writes=PUBLISHED, students_from=PUBLISHED),
    "POST report": Rule(STUDENTS, {"reason": "Rude"}, PUBLISHED, students_from=PUBLISHED),
    "POST appeals": Rule(STUDENTS, {"reason": "Unfair"}, PUBLISHED, students_from=PUBLISHED),
    "POST appeal-answer": Rule(STAFF, {"answer": "No"}, PUBLISHED),
}


def complete(cohort, world, phase):
    """Add to a furnished world what only the API names."""
    upload = cohort.course.roster_uploads.get()
    people = open_roster(upload.name, bytes(upload.data)).people()
    world["roster_key"] = plan_for(cohort.course, people, Choices()).key
    world |= {"key": uuid.UUID(int=1), "any_trial_id": world.get("trial_id", 999_999)}
    if phase in CLOSED:
        job_run(report_request(cohort.assignment).job_id)
