"""Every page, as every role, in every phase. test_api_routes.py does the same for the API."""

import importlib
import pkgutil
import re
import uuid
from datetime import timedelta

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

from fairmark.accounts.models import ApiToken
from fairmark.appeals.services import appeal_create
from fairmark.common.times import last_minute
from fairmark.courses.models import JoinRequest
from fairmark.courses.schedule import Phase
from fairmark.courses.services.invitations import people_invite
from fairmark.grading.draft import draft_of
from fairmark.grading.models import Anchor
from fairmark.insights.trials import trial_request
from fairmark.jobs.running import job_run
from fairmark.sheets.roster_people import Person
from tests.app import routes as rule_package
from tests.app.cohort import api, browser, make_user, upload
from tests.app.routes import (
    CLOSED,
    EVERYONE,
    FROM_REVIEWING,
    REVIEWING,
    STAFF,
)
from tests.app.statements import statements_sent

TOPICS = [importlib.import_module(one.name) for one in pkgutil.iter_modules(rule_package.__path__, "tests.app.routes.")]
RULES = {name: rule for topic in TOPICS for name, rule in topic.RULES.items()}
# Where `writes` is None, it depends on who asks.
WRITERS = {
    "join": lambda role, phase: role in {"other instructor", "administrator"},
    "review-start": lambda role, phase: role == "classmate" and phase in REVIEWING,
}
# A refused form keeps its sender's text as their draft, which is no change to the course.
HARMLESS = 'django_session|drafts_|accounts_user" SET "last_login|accounts_tally|accounts_apitoken" SET "last_used'
CHANGE = re.compile(rf'(INSERT (OR IGNORE )?INTO|UPDATE|DELETE FROM) "(?!{HARMLESS})')


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else prefix)
        elif not str(pattern.name).startswith("api-"):
            yield f"{prefix}{pattern.name}", list(pattern.pattern.regex.groupindex)


def build_world(make_cohort, phase):
    """Take a class as far as the phase. What does not exist by then is left out of the world."""
    other = make_cohort(0)
    cohort = make_cohort(5, reviews_due=3, opens_at=timezone.now() + timedelta(hours=1))
    student, classmate = cohort.students[:2]
    unapproved = make_user("Una Approved")
    people = {
        "student": student,
        "classmate": classmate,
        "ta": cohort.ta,
        "instructor": cohort.instructor,
        "other instructor": other.instructor,
        "unapproved": unapproved,
        "administrator": make_user("Root Admin", is_admin=True),
    }
    scripts = {role: api(person) for role, person in people.items()}
    people_invite(course=cohort.course, people=[Person("invited@uni.example", "")], role="ta")
    invited = cohort.course.enrolments.get(user=None)
    type(cohort.course).objects.filter(pk=cohort.course.pk).update(join_code="open-sesame")
    world = {
        "phase": phase,
        "course_id": cohort.course.pk,
        "assignment_id": cohort.assignment.pk,
        "student_id": student.pk,
        "place_id": invited.pk,
        "code": invited.invite_code,
        "join_code": "open-sesame",
        "request_id": JoinRequest.objects.create(course=cohort.course, user=unapproved).pk,
        "token_id": ApiToken.objects.get(user=student.user).pk,
        "anchor_id": Anchor.objects.create(assignment=cohort.assignment, crowd_grade=1, final_grade=2).pk,
        "draft_key": "none",
        "uidb64": "x",
        "token": "x",
        "position": 1,
        "label": 1,
        "deadline": f"{last_minute(cohort.assignment.submissions_close_at):%Y-%m-%dT%H:%M}",
        "end": f"{last_minute(cohort.assignment.reviews_close_at):%Y-%m-%dT%H:%M}",
    }
    # Made past the service, so that the class can review without practising first.
    world["sample_id"] = cohort.assignment.samples.create(
        file=upload("s"), file_name="sample", grade=5, reasons="Why"
    ).pk
    if phase is not Phase.UPCOMING:
        cohort.clock.move_to(cohort.assignment.opens_at + timedelta(minutes=1))
        version, *_ = [cohort.submit(one, "Proof", upload(f"{one.name}.pdf")) for one in cohort.students]
        world |= {"submission_id": version.submission_id, "file_id": version.files.get().pk}
    if phase in FROM_REVIEWING:
        cohort.start_reviewing([]).review_all(reviewers=cohort.students[2:]).staff_grade(student, 6)
        world |= {"submitted_id": cohort.review(student, 5).pk, "declined_id": cohort.decline(student).pk}
        world["review_id"] = cohort.claim(student).pk
        world["check_id"] = cohort.submission_of(classmate).checks.create(checker=cohort.ta, taken_at=timezone.now()).pk
    if phase is Phase.REVIEWING:
        cohort.enrol("Nothing Handedin")
    if phase in CLOSED:
        world |= {"run_id": cohort.close().run().pk, "graded_student_id": student.pk}
        world["draft_key"] = draft_of(cohort.assignment).key
        trial = trial_request(cohort.seat(cohort.instructor), {"review_percent": 50}, now=timezone.now())
        job_run(trial.job_id)
        world["trial_id"] = trial.pk
    if phase is Phase.PUBLISHED:
        cohort.publish()
        appeal_create(cohort.seat(cohort.students[2]), reason="Unfair", now=timezone.now())
        world["appeal_id"] = cohort.assignment.appeals.get().pk
    for topic in TOPICS:
        if hasattr(topic, "furnish"):
            topic.furnish(cohort, world, phase)
    assert cohort.seat(student).phase(timezone.now()) is phase
    return cohort, world, people, scripts


def attempt(client, method, path, data):
    """Return the response and whether the request changed anything. The change is then undone."""
    session = {name: morsel.value for name, morsel in client.cookies.items() if name == "sessionid"}
    with transaction.atomic(), statements_sent() as statements:
        response = client.get(path) if method == "GET" else getattr(client, method.lower())(path, data)
        transaction.set_rollback(True)
    client.cookies.clear()
    client.cookies.load(session)
    return response, any(map(CHANGE.match, statements))


def test_every_route_has_a_rule():
    assert {name for name, _ in routes() if not name.startswith("admin:")} == set(RULES)


@pytest.mark.slow
@pytest.mark.parametrize("phase", Phase)
def test_each_role_gets_what_it_may_and_nothing_else(make_cohort, phase):
    cohort, world, people, _ = build_world(make_cohort, phase)
    clients = {"visitor": Client()} | {role: browser(person) for role, person in people.items()}
    faults = []
    for name, parts in routes():
        if name.startswith("admin:"):
            continue
        rule = RULES[name]
        keys = {part: rule.names.get(part, part) for part in parts}

        absent = {"review_id": uuid.uuid4(), "run_id": uuid.uuid4()}
        path = reverse(name, kwargs={part: world.get(key, absent.get(part, 999_999)) for part, key in keys.items()})
        data = {key: world.get(value, value) for key, value in rule.data.items()}
        for role in sorted(EVERYONE):
            client = clients[role]
            exists = all(key in world for key in keys.values()) and (role in STAFF or phase in rule.students_from)
            statuses = set()
            for method in ("GET", "POST"):
                response, wrote = attempt(client, method, path, data)
                statuses.add(response.status_code)
                may_write = WRITERS[name](role, phase) if rule.writes is None else phase in rule.writes
                if wrote != (method == "POST" and role in rule.who and exists and may_write):
                    faults.append(f"{method} {name} as {role} {'changed something' if wrote else 'changed nothing'}")
                if role not in STAFF and shows_another_student(response, cohort, people.get(role)):
                    faults.append(f"{method} {name} as {role} shows another student")
                if role == "visitor" and role not in rule.who and response.status_code == 302:
                    assert response.url.startswith(reverse("sign-in"))
            if not (answered := statuses - {405}) or not answered <= expected(name, rule, role, exists):
                faults.append(f"{name} as {role} gave {statuses}")
    assert not faults, "\n".join(faults)


def expected(name, rule, role, exists):
    if rule.answers and role in rule.who:
        return {rule.answers}
    if role in rule.who:
        return {200, 201, 204, 302, 409} if exists else {404}
    if role == "visitor" and name != "setup":
        return {302}
    return {rule.refusal or (403 if role in STAFF else 404)}


def shows_another_student(response, cohort, viewer):
    shown = (str(response.headers) + response.getvalue().decode(errors="replace")).lower()
    return any(student.name.split()[-1].lower() in shown for student in cohort.students if student != viewer)


@pytest.mark.slow
@pytest.mark.parametrize("phase", Phase)
def test_admin_routes_are_for_the_administrator_alone(make_cohort, phase):
    _, _, people, _ = build_world(make_cohort, phase)
    clients = [Client(), *(browser(person) for role, person in people.items() if role != "administrator")]
    for name, parts in routes():
        if name.startswith("admin:") and name not in ("admin:None", "admin:login", "admin:logout"):
            path = reverse(name, kwargs={part: "accounts" if part == "app_label" else 1 for part in parts})
            for client in clients:
                assert client.get(path).url.startswith((reverse("admin:login"), reverse("sign-in"))), name
