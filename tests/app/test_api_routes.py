"""Every operation of the API: by role and phase, and under each thing that narrows what a caller may do."""

import uuid
from unittest import mock

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils import timezone

from fairmark.api.urls import paths
from fairmark.courses.models import Course, Enrolment
from fairmark.courses.schedule import Phase
from fairmark.lti.models import Platform
from fairmark.mail.models import Preferences
from tests.app.cohort import OPENS
from tests.app.routes import REVIEWING, STAFF
from tests.app.routes.api import OPERATIONS, complete
from tests.app.scripting import Script
from tests.app.test_every_route import attempt, build_world, shows_another_student

PARTS = {path.name: list(path.pattern.converters) for path in paths}
OUTSIDE_COURSES = {"GET me", "PATCH me", "PUT calendar", "DELETE calendar", "GET courses", "POST courses"}


def build(make_cohort, phase):
    cohort, world, people, _ = build_world(make_cohort, phase)
    complete(cohort, world, phase)
    return cohort, world, people


def keys_of(operation):
    rule = OPERATIONS[operation]
    return {part: rule.names.get(part, part) for part in PARTS[f"api-{operation.split()[1]}"]}


def send(client, operation, world):
    """Return the response and whether it changed anything. What the world lacks is named by an id of nothing."""
    method, name = operation.split()
    absent = {"review_id": uuid.uuid4(), "run_id": uuid.uuid4()}
    ids = {part: world.get(key, absent.get(part, 999_999)) for part, key in keys_of(operation).items()}

    def looked_up(value):
        return list(map(looked_up, value)) if isinstance(value, list) else world.get(value, value)

    data = {field: looked_up(value) for field, value in OPERATIONS[operation].data.items()}
    with mock.patch.object(default_storage, "delete"):  # the rollback would not bring a stored file back
        return attempt(client, method, reverse(f"api-{name}", kwargs=ids), data)


def by_members(people, **scope):
    """Each operation, with a client of someone who may use it."""
    clients = {role: Script(people[role], **scope) for role in ("student", "instructor", "ta")}
    return [(name, next(clients[role] for role in clients if role in rule.who)) for name, rule in OPERATIONS.items()]


def test_every_operation_has_a_rule():
    assert set(OPERATIONS) == {
        f"{method} {path.name.removeprefix('api-')}"
        for path in paths
        if path.name.startswith("api-")
        for method in path.callback.cls().allowed_methods
        if method != "OPTIONS"
    }


@pytest.mark.slow
@pytest.mark.parametrize("phase", Phase)
def test_each_role_gets_what_it_may_and_nothing_else(make_cohort, phase):
    cohort, world, people = build(make_cohort, phase)
    clients, faults = {"visitor": Script()} | {role: Script(person) for role, person in people.items()}, []
    for operation, rule in OPERATIONS.items():
        is_in_world = world.keys() >= {*keys_of(operation).values(), *rule.names.values()}
        for role, client in clients.items():
            response, wrote = send(client, operation, world)
            exists = is_in_world and (role in STAFF or phase in rule.students_from)
            may_write = role == "classmate" and phase in REVIEWING if rule.writes is None else phase in rule.writes
            if role not in rule.who:
                expected = {401 if role == "visitor" else rule.refusal or (403 if role in STAFF else 404)}
            elif not exists:
                expected = {404}
            else:
                expected = {rule.answers} if rule.answers else {200, 201, 202, 204, *([] if may_write else [409])}
            if response.status_code not in expected:
                faults.append(f"{operation} as {role} gave {response.status_code}: {response.getvalue()[:200]}")
            if wrote != (role in rule.who and exists and may_write):
                faults.append(f"{operation} as {role} {'changed something' if wrote else 'changed nothing'}")
            if role not in STAFF and shows_another_student(response, cohort, people.get(role)):
                faults.append(f"{operation} as {role} shows another student")
    assert not faults, "\n".join(faults)


@pytest.mark.slow
@pytest.mark.parametrize("phase", [Phase.REVIEWING, Phase.PUBLISHED])
def test_sections_scopes_and_the_archive_hold_for_every_operation(make_cohort, phase):
    cohort, world, people = build(make_cohort, phase)
    usual = {name: send(client, name, world)[0].status_code for name, client in by_members(people)}

    for name, client in by_members(people, can_write=False):
        response, _ = send(client, name, world)
        assert response.status_code == (usual[name] if name.startswith("GET") else 403), name
        secrets = (world["code"], world["join_code"], world["calendar_code"])
        assert not any(secret.encode() in response.getvalue() for secret in secrets), name

    for name, client in by_members(people, course_id=cohort.course.pk):
        reaches_out = name in OUTSIDE_COURSES or name == "POST course-copy"
        assert send(client, name, world)[0].status_code == (403 if reaches_out else usual[name]), name

    elsewhere = people["other instructor"].course
    for role in ("student", "instructor", "ta"):
        elsewhere.enrolments.create(user=people[role].user, role=role, login=role)
    for name, client in by_members(people, course_id=elsewhere.pk):
        if name not in (*OUTSIDE_COURSES, "GET schema"):
            assert send(client, name, world)[0].status_code == 404, name

    cohort.course.enrolments.filter(role="student").update(section="Theirs")
    Enrolment.objects.filter(pk=cohort.ta.pk).update(only_sections=["Mine"])
    limited = Script(cohort.ta)
    for name in (name for name, rule in OPERATIONS.items() if "ta" in rule.who):
        response, _ = send(limited, name, world)
        assert not shows_another_student(response, cohort, None), name
        if {"submission_id", "review_id", "file_id", "check_id", "appeal_id"} & set(keys_of(name)):
            assert response.status_code == 404, name
    Enrolment.objects.filter(pk=cohort.ta.pk).update(only_sections=[])

    Course.objects.filter(pk=cohort.course.pk).update(archived_at=timezone.now())
    outcomes = {name: send(client, name, world) for name, client in by_members(people)}
    assert all(outcomes[name][0].status_code == usual[name] for name in usual if name.startswith("GET"))
    still_write = {name for name, (_, wrote) in outcomes.items() if wrote} - OUTSIDE_COURSES
    assert still_write == {"POST course-copy", "PUT archive", "DELETE archive", "POST erase"}


@pytest.mark.slow
@pytest.mark.parametrize("phase", [Phase.REVIEWING, Phase.PUBLISHED])
def test_another_courses_object_is_as_absent_as_one_that_never_was(make_cohort, phase):
    other, theirs, _ = build(make_cohort, phase)
    Course.objects.update(join_code=None)
    Preferences.objects.all().delete()
    Platform.objects.update(client_id="the other")
    other.clock.move_to(OPENS)
    _, own, people = build(make_cohort, phase)
    other.course.enrolments.create(user=people["instructor"].user, role="student", login="also a student")
    compared = 0
    for name, client in by_members(people):
        in_body = [value[0] if value and isinstance(value, list) else value for value in OPERATIONS[name].data.values()]
        named = {*keys_of(name).values(), *map(str, in_body)} - {"course_id", "assignment_id"}
        for key in (key for key in named if key.endswith("_id") and key in theirs):
            never = uuid.uuid4() if isinstance(theirs[key], uuid.UUID) else 999_999
            foreign, absent = (send(client, name, own | {key: value}) for value in (theirs[key], never))
            assert (foreign[0].status_code, foreign[0].getvalue(), foreign[1]) == (
                absent[0].status_code,
                absent[0].getvalue(),
                absent[1],
            ), (name, key)
            compared += 1
    assert compared > 40
