from tests.app.routes import ALWAYS, INSTRUCTOR, STAFF, STUDENTS, Rule

COPY = {"title": "Again", "starts_on": "2027-09-06", "previewed": "2027-09-06"}

RULES = {
    "gradebook-xlsx": Rule(STAFF),
    "lms": Rule(INSTRUCTOR),
    "lms-csv": Rule(INSTRUCTOR),
    "lms-columns": Rule(INSTRUCTOR, writes=ALWAYS),
    "course-export": Rule(INSTRUCTOR),
    "assignment-export": Rule(INSTRUCTOR),
    "course-copy": Rule(INSTRUCTOR, COPY, ALWAYS),
    "course-archive": Rule(INSTRUCTOR, writes=ALWAYS),
    "course-unarchive": Rule(INSTRUCTOR, writes=ALWAYS),
    "own-data": Rule(STUDENTS),
    "student-data": Rule(INSTRUCTOR),
    "student-erase": Rule(INSTRUCTOR, {"login": "erased_login"}, ALWAYS, names={"student_id": "erased_id"}),
}


def furnish(cohort, world, phase):
    # Dropped, and with no files: rolling a request back does not bring a file back.
    leaver = cohort.course.enrolments.create(role="student", login="leaver", dropped_at=cohort.course.created_at)
    world |= {"lms_name": "canvas", "erased_id": leaver.pk, "erased_login": leaver.login}
