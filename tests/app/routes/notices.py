from fairmark.mail.models import Preferences
from fairmark.notices.opting_out import opt_out_code
from tests.app.routes import ALWAYS, EVERYONE, INSTRUCTOR, SIGNED_IN, Rule

RULES = {
    "invitations-send": Rule(INSTRUCTOR),  # with no mail server
    "mail-choose": Rule(SIGNED_IN, writes=ALWAYS),
    "calendar-link": Rule(SIGNED_IN, writes=ALWAYS),
    "mail-opt-out": Rule(EVERYONE, writes=ALWAYS, names={"place_id": "student_id", "code": "opt_out_code"}),
    "calendar": Rule(EVERYONE, names={"code": "calendar_code"}),
}


def furnish(cohort, world, phase):
    user = cohort.students[0].user
    world["opt_out_code"] = opt_out_code(cohort.students[0])
    world["calendar_code"] = Preferences.objects.create(user=user, calendar_code="my-deadlines").calendar_code
