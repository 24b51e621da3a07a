"""Requests that a route's rule cannot give: those that take several steps, or whose body is as large as the class."""

from decimal import Decimal

from django.test import Client
from django.urls import reverse
from lxml import html

from fairmark.accounts.models import User
from fairmark.accounts.services import password_link_path, setup_path
from fairmark.courses.models import Assignment, Course
from fairmark.courses.schedule import Phase
from fairmark.courses.selectors import students_of
from fairmark.grading.curving import anchor_set
from fairmark.sheets.roster_people import MAX_PEOPLE
from fairmark.sheets.writing import csv_lines
from tests.app.cohort import api, browser, upload
from tests.app.stand_in_lms import Lms
from tests.app.visits import Visit, undone
from tests.viewed_files import pdf

HTMX = {"HX-Request": "true"}


def errands(crowd, phase):
    for errand in ERRANDS.get(phase, []):
        with undone():
            yield from errand(crowd)


def form_of(response, field):
    """What a browser would send for the form that has this field."""
    [form, *_] = html.fromstring(response.text).xpath(f"//form[.//*[@name='{field}']]")
    buttons = {one.get("name"): one.get("value") for one in form.xpath(f".//button[@name='{field}']")}
    return dict(form.form_values()) | buttons


def class_list(crowd):
    """Everyone in a new section, and a tenth more who are new, as far as a list can hold them."""
    known = list(students_of(crowd.course.pk).values_list("name", "email", "student_id"))
    new = [(f"Late Comer{number}", f"late{number}@uni.example", f"9{number:06}") for number in range(len(known) // 10)]
    rows = [(*person, f"Lab {index % 4}") for index, person in enumerate([*known, *new][:MAX_PEOPLE])]
    return "".join(csv_lines([("name", "email", "student_id", "section"), *rows])).encode()


def essay_pdf():
    return pdf(*["An invented page."] * 10)


def arriving(crowd):
    person = crowd.sign_ins[0]
    sent = {"username": person.login, "password": person.password}
    yield Visit("sign-in", "visitor", Client(), reverse("sign-in"), "POST", sent, note="password")
    yield Visit("password-reset", "visitor", Client(), password_link_path(crowd.others[0].user), note="live link")
    User.objects.update(is_demo=True, is_admin=False, can_create_courses=False)
    yield Visit("setup", "visitor", Client(), setup_path())


def launching(crowd):
    with Lms() as lms:
        lms.register(client_id="launcher")
        client, login = Client(), {"iss": lms.platform.issuer, "client_id": "launcher", "login_hint": "s0"}
        lms.platform.identities.create(subject="s0", user=crowd.others[0].user, made_the_account=False)
        type(crowd.course.lms_link).objects.update(platform=lms.platform, context_id="course-1")
        yield Visit("lti-login", "visitor", client, reverse("lti-login"), "POST", login, note="from an LMS")
        answer = lms.answer(client, "s0")
        yield Visit("lti-launch", "visitor", client, reverse("lti-launch"), "POST", answer, note="from an LMS")
        entrance = client.post(reverse("lti-launch"), answer).url
        yield Visit("lti-enter", "visitor", client, entrance, note="from an LMS")
        yield Visit("lti-connect", "visitor", client, f"{entrance}connect/", "POST", note="from an LMS")


def uploading(crowd):
    essay = essay_pdf()

    def sent():
        return {"uploads": upload("essay.pdf", essay)}

    yield Visit("submit", "student", browser(crowd.others[-1]), crowd.url("submit"), "POST", sent, note="a PDF")


def importing(crowd):
    client, path, listed = (
        browser(crowd.instructor),
        reverse("roster-upload", args=[crowd.course.pk]),
        class_list(crowd),
    )

    def sent():
        return {"file": upload("class.csv", listed)}

    yield Visit("roster-upload", "instructor", client, path, "POST", sent, note="import", is_bulk=True)
    preview = client.post(path, sent()).url
    yield Visit("roster-preview", "instructor", client, preview, note="import")
    confirmed = form_of(client.get(preview), "confirm")
    yield Visit("roster-preview", "instructor", client, preview, "POST", confirmed, note="import", is_bulk=True)


def teaming(crowd):
    client, sent = browser(crowd.instructor), {"way": "random", "size": 3}
    yield Visit("teams-make", "instructor", client, crowd.url("teams-make"), "POST", sent, note="at random")
    confirmed = form_of(client.post(crowd.url("teams-make"), sent), "groups")
    yield Visit(
        "teams-confirm",
        "instructor",
        client,
        crowd.url("teams-confirm"),
        "POST",
        confirmed,
        note="at random",
        is_bulk=True,
    )


def joining_a_team(crowd):
    student, mate = crowd.others[-1], crowd.others[-2]
    invitation = crowd.assignment.team_invitations.create(sender=mate, address=student.login).pk
    client, script, note = browser(student), api(student), "invited"
    seen = {"key": script.get(crowd.url("api-team-invitation", invitation)).json()["key"]}
    for route, asker, methods in [
        ("team-invitation", client, ["GET", "POST"]),
        ("api-team-invitation", script, ["GET", "DELETE"]),
        ("api-team-accept", script, ["POST"]),
        ("team-invitation-cancel", browser(mate), ["POST"]),
    ]:
        for method in methods:
            yield Visit(route, "student", asker, crowd.url(route, invitation), method, seen, note=note)
    script.post(crowd.url("api-team-accept", invitation), seen)
    team = student.memberships.get(assignment=crowd.assignment).team_id
    yield Visit("team-leave", "student", client, crowd.url("team-leave", team), "POST", note="in a team")
    yield Visit(
        "api-team-leave", "student", script, crowd.url("api-team-leave"), "POST", {"team": team}, note="in a team"
    )


def reweighting(crowd):
    Assignment.objects.filter(pk=crowd.earlier.pk).update(published_at=None)
    client, path = browser(crowd.instructor), reverse("rubric", args=[crowd.earlier.pk])
    sent = form_of(client.get(path), "stamp") | {f"c{index}-weight": index + 1 for index in range(5)}
    yield Visit("rubric", "instructor", client, path, "POST", sent, note="preview of new weights")
    confirmed = form_of(client.post(path, sent), "previewed")
    yield Visit("rubric", "instructor", client, path, "POST", confirmed, note="new weights", is_bulk=True)


def curving(crowd):
    client, path = browser(crowd.instructor), crowd.url("anchor-student", crowd.students[0].pk)
    sent = {"final_grade": 7, "shown": " ".join(str(one.pk) for one in crowd.others[:50])}
    yield Visit("anchor-student", "instructor", client, path, "POST", sent, HTMX, "live")
    anchor_set(crowd.seat(crowd.instructor), crowd_grade=Decimal(6), final_grade=Decimal(7))
    yield Visit("publish", "instructor", client, crowd.url("publish"), note="after a new curve")


def searching(crowd):
    client = browser(crowd.instructor)
    for route in ("students", "submissions", "grades", "quality-reviewers"):
        yield Visit(route, "instructor", client, crowd.url(route), data={"q": "pupil"}, note="search")
    yield Visit("students", "instructor", client, crowd.url("students"), data={"show": "reviews-left"}, note="behind")


def in_the_demo(crowd):
    Course.objects.filter(pk=crowd.course.pk).update(is_demo=True)
    User.objects.filter(pk__in=[crowd.ta.user_id, crowd.others[0].user_id]).update(is_demo=True, is_invented=True)
    client = browser(crowd.others[0])
    yield Visit("assignment", "student", client, crowd.url("assignment"), note="in the demo")
    yield Visit("demo-switch", "student", client, reverse("demo-switch"), "POST", {"part": "ta"})


ERRANDS = {
    Phase.PUBLISHED: [arriving, launching, curving, searching, in_the_demo],
    Phase.GRADING: [reweighting],
    Phase.SUBMITTING: [uploading, importing, teaming, joining_a_team],
}
