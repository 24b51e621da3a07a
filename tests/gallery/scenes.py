"""The states of pages that the routes' own rules do not reach. Everyone in them is invented.

A scene either yields visits or just uses a test client: the gallery keeps each page that any client is sent.
"""

import os
from dataclasses import replace
from datetime import timedelta
from unittest import mock
from urllib.parse import urlencode

import pyotp
from django.conf import settings
from django.db import OperationalError, connection
from django.test import Client, override_settings
from django.urls import include, path, reverse
from django.utils import timezone

from fairmark.accounts.models import User
from fairmark.accounts.services import password_link_path
from fairmark.config import urls
from fairmark.courses.models import Assignment
from fairmark.courses.schedule import Phase
from fairmark.courses.services.course import course_create
from fairmark.drafts.models import Draft
from fairmark.grading.runs import run_request
from fairmark.jobs.models import Job
from fairmark.jobs.running import job_run
from fairmark.reviews.models import Review
from fairmark.sso.configuration import provider_setting
from tests.app.cohort import Cohort, browser, make_user, upload
from tests.app.errands import HTMX, form_of
from tests.app.registry import Registry
from tests.app.stand_in_lms import TEACHER, Lms, press, work
from tests.app.uploading import SubmissionPage, build_reference
from tests.app.visits import Visit, page_visits
from tests.viewed_files import pdf, picture, zipped

NAMES = ["ليلى الحسيني", "王小明", "Ελένη Παπαδοπούλου", "María de los Ángeles Fernández-Etxeberria y Goikoetxea"]
PASSWORD = "lemma-by-lemma"
LONG = "The base case holds, but the step assumes what it sets out to prove. " * 3


def add_colour(crowd):
    for place, name in zip(crowd.others[3:], NAMES, strict=False):
        crowd.course.enrolments.filter(pk=place.pk).update(name=name)


def _openings(world, people):
    return (visit for visit in page_visits(world, people) if visit.method == "GET")


def _work_off_jobs():
    for job in Job.objects.filter(state=Job.State.QUEUED):
        job_run(job.pk)


def _with_password(person):
    user = User.objects.get(pk=getattr(person, "user", person).pk)
    user.set_password(PASSWORD)
    user.save()
    return user


def signed_out(crowd, world, people):
    for visit in _openings(world, people):
        if visit.route in ("sign-in", "password-forgotten", "password-reset", "invitation", "join", "mail-opt-out"):
            yield (opening := replace(visit, role="visitor", client=Client()))
            yield replace(opening, method="POST", data={"name": ""})
    Client().get(password_link_path(crowd.others[0].user), follow=True)


def errors(crowd, world, people):
    """Every form, sent empty."""
    for visit in _openings(world, people):
        yield replace(visit, method="POST", data={})


def empty(crowd, world, people):
    """A new site, a new course, and an assignment that nobody came to."""
    for user in (make_user("Nia Newcomer"), make_user("Nuno Newcomer", can_create_courses=True, is_admin=True)):
        browser(user).get(reverse("home"))
    new = Cohort(crowd.clock, 0, opens_at=timezone.now() + timedelta(hours=1), team_size=2)
    world = {"course_id": new.course.pk, "assignment_id": new.assignment.pk}
    people = {"instructor": new.instructor, "ta": new.ta, "administrator": people["administrator"]}
    yield from (one for one in _openings(world, people | {"student": new.ta}) if one.role == "instructor")
    people["student"] = new.enrol("Only Student")
    yield from (one for one in _openings(world, people) if one.route in ("home", "course", "assignment"))
    new.close()
    yield from _openings(world, people)
    Assignment.objects.filter(pk=new.assignment.pk).update(course=crowd.course)
    yield from _openings({"course_id": new.course.pk}, people)


def first_run(crowd, world, people):
    """A class that has yet to join, an assignment from a preset, and its preview as a student."""
    teacher = make_user("Nell Newteacher", can_create_courses=True)
    client = browser(teacher)
    client.post(reverse("course-create"), {"title": "Writing", "time_zone": "Europe/Paris"}, follow=True)
    course = teacher.enrolments.get().course
    course.enrolments.create(role="student", name=NAMES[0], login="leila")
    client.get(reverse("people", args=[course.pk]))
    new = reverse("assignment-create", args=[course.pk])
    sent = form_of(client.get(new), "preset") | {"title": "Why cities grow", "preset": "essay"}
    client.post(new, sent | {"check_percent": 101})
    client.post(new, sent, follow=True)
    pk = course.assignments.get().pk
    for phase in Phase:
        client.get(reverse("preview-assignment", args=[pk, phase]))
    for route in ("preview-submit", "preview-review", "rubric"):
        client.get(reverse(route, args=[pk]))


def with_rubric(crowd, world, people):
    student, earlier = crowd.others[0], crowd.earlier
    own = earlier.submissions.filter(team__members__student=student).get()
    world = {"assignment_id": earlier.pk, "submission_id": own.pk}
    world["review_id"] = earlier.reviews.filter(reviewer=student).last().pk
    people = people | {"student": student}
    yield from _openings(world, people)
    Assignment.objects.filter(pk=earlier.pk).update(
        published_at=None, reviews_close_at=timezone.now() + timedelta(days=1)
    )
    yield from (one for one in _openings(world, people) if one.route in ("review", "assignment"))


def second_thoughts(crowd, world, people):
    """After publishing: an appeal is answered, an anchor's student moves, and a newcomer has handed in nothing."""
    staff, student = browser(crowd.instructor), crowd.students[1]
    appeal = crowd.assignment.appeals.first()
    for new_grade in (0.9, 9):
        answer_url, answer = crowd.url("appeal-answer", appeal.pk), {"answer": LONG, "new_grade": new_grade}
        staff.post(answer_url, answer | {"confirm": staff.post(answer_url, answer).context["preview"].key})
    staff.post(crowd.url("review-rate", world["submitted_id"]), {"rating": 7}, headers=HTMX)
    browser(people["student"]).post(crowd.url("review-helpful", 1), headers=HTMX)
    for data in ({}, {"show": ""}):
        staff.post(crowd.url("review-hide", world["submitted_id"]), data, headers=HTMX)
    staff.post(crowd.url("letters"), {"written": "A 9, B 7.5, C 6, F 0"})
    staff.post(crowd.url("anchor-student", student.pk), {"final_grade": 8})
    crowd.staff_grade(student, 3)
    crowd.enrol("Noor Newcomer")
    crowd.run()
    for route in ("grades", "publish", "appeals"):
        staff.get(crowd.url(route))
    staff.get(crowd.url("appeal-answer", appeal.pk))
    yield Visit("assignment", "student", browser(appeal.student), crowd.url("assignment"))


def in_a_team(crowd, world, people):
    """And then past the deadline, when a student assesses their own work and another may still hand in."""
    world, people = {"assignment_id": crowd.project.pk}, people | {"student": crowd.others[0]}
    yield from (one for one in _openings(world, people) if one.role == "student")
    Assignment.objects.filter(pk=crowd.project.pk).update(late_until=crowd.project.reviews_close_at)
    crowd.clock.move_to(crowd.project.submissions_close_at + timedelta(hours=1))
    browser(crowd.others[-1]).get(crowd.url("submit"))
    crowd.clock.move_to(crowd.project.reviews_close_at - timedelta(hours=1))
    Assignment.objects.filter(pk=crowd.project.pk).update(late_until=None)
    client = browser(people["student"])
    client.get(crowd.url("self-assessment"))
    client.post(crowd.url("self-assessment"), {"grade": 7, "comment": LONG}, follow=True)
    browser(crowd.instructor).get(crowd.url("submission", crowd.submission_of(people["student"]).pk))


def with_reminders(crowd, world, people):
    """A student has unsubmitted drafts and an open self-assessment."""
    student = people["student"]
    Assignment.objects.filter(pk=crowd.assignment.pk).update(has_self_assessment=True)
    for name in ("submission", Review.objects.get(pk=world["review_id"]).draft_name):
        values = {"answers": {"text": LONG, "comment": LONG}, "is_spent": False, "saved_at": timezone.now()}
        Draft.objects.update_or_create(student=student, assignment=crowd.assignment, name=name, defaults=values)
    yield from (one for one in _openings(world, people) if one.route in ("home", "assignment"))


def well_checked(crowd, world, people):
    """Enough staff grades for the report to judge the method."""
    for number, student in enumerate(crowd.others[:12]):
        crowd.staff_grade(student, 4 + number % 6)
    crowd.run()
    client = browser(crowd.instructor)
    client.post(crowd.url("quality-start"))
    _work_off_jobs()
    for route in ("quality", "checks", "publish"):
        client.get(crowd.url(route))


def as_assistant(crowd, world, people):
    for route in ("assignment", "grades", "students"):
        browser(crowd.ta).get(crowd.url(route))


def at_work(crowd, world, people):
    """While jobs are waiting."""
    client = browser(crowd.instructor)
    client.post(crowd.url("check-next"))
    client.post(
        crowd.url("what-if"), form_of(client.get(crowd.url("what-if")), "method") | {"review_percent": 40}, follow=True
    )
    crowd.staff_grade(crowd.students[1], 3)
    run_request(crowd.assignment, method=None, now=timezone.now())
    for route in ("grades", "publish", "quality"):
        client.get(crowd.url(route))
    client.get(crowd.url("run-progress"), headers=HTMX)
    _work_off_jobs()
    client.get(crowd.url("quality"))
    client.post(crowd.url("quality-start"))
    for route in ("quality", "quality-progress", "what-if"):
        client.get(crowd.url(route))


def tried_out(crowd, world, people):
    client = browser(crowd.instructor)
    sent = form_of(client.get(crowd.url("what-if")), "method") | {"review_percent": 40}
    outcome = client.post(crowd.url("what-if"), sent).url
    _work_off_jobs()
    client.get(outcome)


def with_files(crowd, world, people):
    student = crowd.others[-1]
    client = browser(student)
    code = b"def total(numbers):\n    # Adds them up\n    return sum(number for number in numbers if number > 0)\n"
    files = {
        "total.py": code + b'print(total([1, 2.5]), "in all")\n',
        "essay.pdf": pdf("An invented page."),
        "figure.png": picture((300, 200)),
        "code.zip": zipped({"src/total.py": code, "README.md": "# Totals\n\nIt adds $x^2$."}),
    }
    sent = {"text": f"# A proof\n\n{LONG}\n\n$$e^{{i\\pi}} = -1$$", "uploads": [upload(*one) for one in files.items()]}
    client.post(crowd.url("submit"), sent, follow=True)
    client.get(crowd.url("anonymity"), headers=HTMX)
    _work_off_jobs()
    for route in ("work-preview", "assignment", "submit"):
        client.get(crowd.url(route))
    client.post(crowd.url("submit"), {"uploads": upload("cut short.pdf", b"%PDF-1.7")})
    _work_off_jobs()
    client.get(crowd.url("assignment"))
    browser(crowd.instructor).get(crowd.url("version-work", crowd.submission_of(student).current_id))


def upload_draft_files(crowd, world, people):
    """A submission that waits for a file, and the same draft after it was stopped."""
    page = SubmissionPage(crowd, crowd.others[-1])
    references = [page.upload_file("proof.txt", b"By induction."), build_reference("figures.zip", bytes(100_000))]
    digest = page.submit(*references, text=LONG).json()["digest"]
    page.client.get(crowd.url("assignment"))
    page.post_with_ticket("pending-submission", digest=digest, action="cancel")
    page.reload().client.get(crowd.url("assignment"))
    page.post_with_ticket("draft-upload-remove", reference=references[0])


def second_factor(crowd, world, people):
    user, address = _with_password(crowd.instructor), reverse("two-factor")
    client, secret = browser(user), pyotp.random_base32()
    with mock.patch("pyotp.random_base32", return_value=secret):
        client.post(address, {"password": PASSWORD, "code": pyotp.TOTP(secret).now()})
    client.get(address)
    client.post(reverse("account"), form_of(client.get(reverse("account")), "name") | {"name": "Marking script"})
    Client().post(reverse("sign-in"), {"username": user.login, "password": PASSWORD}, follow=True)


@override_settings(SENDS_MAIL=True, SITE_URL="https://grades.uni.example")
def with_mail(crowd, world, people):
    for address in (reverse("password-forgotten"), reverse("join", args=[world["join_code"]])):
        Client().get(address)
        Client().post(address, {"address": "someone@uni.example"})
    for address in (reverse("account"), reverse("people", args=[crowd.course.pk])):
        browser(crowd.instructor).get(address)


def single_sign_on(crowd, world, people):
    class Routes:
        urlpatterns = [*urls.urlpatterns, path("sso/", include("fairmark.sso.urls"))]

    provider = {"ISSUER": "https://id.uni.example", "CLIENT_ID": "id", "CLIENT_SECRET": "secret"}
    with mock.patch.dict(os.environ, {f"FAIRMARK_OIDC_{name}": value for name, value in provider.items()}):
        changed = {"OIDC": provider_setting("https://grades.uni.example"), "ROOT_URLCONF": Routes}
    with override_settings(**changed):
        client = browser(_with_password(crowd.instructor))
        client.get(reverse("account"))
        client.get(reverse("sso-connect"))
        Client().get(reverse("sign-in"))
        Client().get(reverse("sso-callback"), {"error": "access_denied"})
        with override_settings(PASSWORDS=False):
            for address in (
                reverse("sign-in"),
                reverse("password-forgotten"),
                reverse("join", args=[world["join_code"]]),
            ):
                Client().get(address)


def from_an_lms(crowd, world, people):
    with Lms() as lms:
        lms.register(client_id="gallery")
        asked = {"iss": lms.platform.issuer, "client_id": "gallery", "login_hint": "s0"}
        Client().post(reverse("lti-login"), asked, headers={"Sec-Fetch-Dest": "iframe"})
        lms.launch("early")
        Client().get(reverse("lti-enter", args=["used-up"]))
        welcome = lms.launch("newcomer", TEACHER, name="Nuno Newcomer")
        press(welcome, "connect/")
        welcome.client.force_login(crowd.ta.user)
        welcome.client.get(f"{welcome.wsgi_request.path}connect/")
        type(crowd.course.lms_link).objects.update(platform=lms.platform, context_id="course-1")
        lms.platform.identities.create(subject="teacher", user=crowd.instructor.user, made_the_account=False)
        lms.launch("teacher", TEACHER)
        lms.place(crowd.assignment)
        browser(crowd.instructor).get(crowd.url("lti-grades"))
        browser(crowd.instructor).get(crowd.url("lti-grades"), headers=HTMX)
        namesake = {"name": crowd.students[-1].name, "email": "namesake@lms.example"}
        lms.launch("namesake", **namesake)
        work()
        for address in (reverse("lti-course", args=[crowd.course.pk]), crowd.url("lti-grades"), crowd.url("publish")):
            browser(crowd.instructor).get(address)
        lms.launch(
            "teacher", TEACHER, {"https://purl.imsglobal.org/spec/lti/claim/context": {"id": "2", "title": "Logic"}}
        )
        admin = browser(people["administrator"])
        made = admin.post(reverse("admin:lti_registrationlink_add"), {"name": "Slate", "hosts": lms.url}, follow=True)
        code = made.text.partition("/lti/register/")[2].partition("/")[0]
        Client().get(f"{reverse('lti-register', args=[code])}?{urlencode({'openid_configuration': lms.url})}")


def turned_away(crowd, world, people):
    student = people["student"]
    review = reverse("review", args=[world["review_id"]])
    sent = form_of(browser(student).get(review), "comment") | {"comment": LONG}
    browser(crowd.ta).get(crowd.url("publish"))
    browser(student).get(crowd.url("publish"))
    Client().get("/nowhere/")
    Client().get(reverse("invitation", args=["used-up"]))
    Client().get("/", headers={"Host": "elsewhere.example"})
    Client().post("/", CONTENT_LENGTH=str(settings.MAX_REQUEST_BYTES + 1))
    forgetful = Client(enforce_csrf_checks=True)
    forgetful.force_login(crowd.instructor.user)
    forgetful.post(crowd.url("assignment-edit"), {"instructions": LONG})
    settings_form = form_of(browser(crowd.instructor).get(crowd.url("assignment-edit")), "title")
    for client in (forgetful, Client()):  # a stale CSRF token, and an expired session
        client.post(crowd.url("assignment-edit"), settings_form | {"instructions": LONG})
    for fault in (OperationalError, ZeroDivisionError):
        client = browser(student)
        client.raise_request_exception = False
        with connection.execute_wrapper(mock.Mock(side_effect=fault)):
            client.get(review)
            client.post(review, sent)
    browser(student).post(crowd.url("appeal"), follow=True)
    browser(crowd.instructor).post(reverse("person-drop", args=[crowd.course.pk, student.pk]), follow=True)
    browser(student).get(reverse("join", args=[world["join_code"]]))
    Client().post(review, sent)
    crowd.clock.shift(timedelta(days=400))
    Client().post(review, sent)


def nobody_found(crowd, world, people):
    for visit in _openings(world, people):
        if visit.route in ("students", "submissions", "grades", "gradebook", "people", "quality-reviewers"):
            yield replace(visit, data={"q": "nobody-at-all"})


def archived(crowd, world, people):
    client = browser(crowd.instructor)
    client.post(reverse("course-archive", args=[crowd.course.pk]), follow=True)
    client.get(reverse("home"))
    client.post(crowd.url("run-start"), follow=True)


def in_the_admin(crowd, world, people):
    client = browser(people["administrator"])
    client.post(reverse("admin:accounts_user_add"), {})
    client.get(reverse("admin:accounts_user_changelist"), {"q": "pupil"})


def for_scripts(crowd, world, people):
    browser(crowd.instructor).get(reverse("schema-page"), {"show": "reviewing"})


def with_a_class_list(crowd, world, people):
    """A new course's first list, a second that differs in every way, and a class too large to choose from."""
    registry = Registry(
        course_create(instructor=crowd.instructor.user, title="Logic", time_zone="UTC").enrolments.get()
    )
    rows = [f"{name},00{number},p{number}@uni.example,Lab 1," for number, name in enumerate(NAMES * 7, 100)]
    header = "Name,Student ID,Email,Section,Status"
    registry.get("people")
    registry.add("\n".join([header, *rows]))
    with override_settings(SENDS_MAIL=True):
        registry.get("people", sort="-id")
    odd = [
        "Ada Okoro,00101,p102@uni.example,,",
        "Ben Li,103,,,",
        "Cy Roth,9,,,Withdrawn",
        "Prof Dee,,dee@uni.example,,",
    ]
    registry.preview("\n".join([header, rows[0].replace("Lab 1", "Lab 2"), *odd]), drop="everyone")
    registry.preview("Name,ID\nJiří Dvořák,71".encode("cp1250"))
    with mock.patch("fairmark.teams.views.bars.MOST_CHOICES", 5):
        for query in ({}, {"one": NAMES[1], "other": "a"}):
            Registry(crowd.instructor).get("bars", **query)


SCENES = {
    Phase.PUBLISHED: [
        errors,
        second_thoughts,
        nobody_found,
        with_rubric,
        second_factor,
        from_an_lms,
        archived,
        in_the_admin,
        for_scripts,
    ],
    Phase.GRADING: [at_work, well_checked, tried_out, as_assistant, empty],
    Phase.REVIEWING: [errors, with_reminders, turned_away],
    Phase.SUBMITTING: [
        errors,
        first_run,
        signed_out,
        in_a_team,
        with_a_class_list,
        with_files,
        upload_draft_files,
        with_mail,
        single_sign_on,
    ],
}
