from tests.app.routes import ALWAYS, EVERYONE, INSTRUCTOR, Rule

RULES = {
    "invitation": Rule(EVERYONE),
    "join": Rule(EVERYONE, writes=None, names={"code": "join_code"}),
    "people": Rule(INSTRUCTOR, {"people": "new@uni.example", "role": "ta"}, ALWAYS),
    "personal-links": Rule(INSTRUCTOR),
    "roster-upload": Rule(INSTRUCTOR, {"text": "new@uni.example"}, ALWAYS),
    "roster-preview": Rule(INSTRUCTOR, {"discard": ""}, ALWAYS),
    "person-edit": Rule(INSTRUCTOR, {"email": "corrected@uni.example"}, ALWAYS),
    "person-renew": Rule(INSTRUCTOR, writes=ALWAYS),
    "person-drop": Rule(INSTRUCTOR, writes=ALWAYS, names={"place_id": "student_id"}),
    "person-restore": Rule(INSTRUCTOR, writes=ALWAYS, names={"place_id": "student_id"}),
    "person-remove": Rule(INSTRUCTOR, writes=ALWAYS),
    "join-link": Rule(INSTRUCTOR, {"revoke": ""}, ALWAYS),
    "join-requests": Rule(INSTRUCTOR, {"request": "request_id"}, ALWAYS),
}


def furnish(cohort, world, phase):
    world["upload_id"] = cohort.course.roster_uploads.create(name="class.txt", data=b"new@uni.example").pk
