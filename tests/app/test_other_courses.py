"""Every route, with one's own course and another course's objects. These must be as absent as ones that never were."""

import re
import uuid

import pytest
from django.db import connection, transaction
from django.urls import reverse

from fairmark.accounts.models import User
from fairmark.courses.models import Assignment, Course, Enrolment
from fairmark.courses.schedule import Phase
from fairmark.lti.models import Platform
from fairmark.mail.models import Preferences
from fairmark.reviews.models import Review
from fairmark.submissions.models import Version
from tests.app.cohort import OPENS, browser
from tests.app.test_every_route import RULES, build_world, routes

MARK = "outlander"
# Ids that forms and links send beside those of the rules, each with the fields that make it count.
MORE = {
    "rubric": {"reuse": "assignment_id"},
    "lms": {"assignment": "assignment_id"},
    "lms-csv": {"assignment": "assignment_id"},
    "teams-make": {"way": "earlier", "earlier": "assignment_id"},
    "teams-move": {"students": "student_id", "to": "team_id"},
}


def marked_world(make_cohort, phase):
    cohort, world, *_ = build_world(make_cohort, phase)
    for user in User.objects.all():
        User.objects.filter(pk=user.pk).update(name=MARK, login=f"{MARK}{user.pk}@uni.example")
    for place in Enrolment.objects.all():
        Enrolment.objects.filter(pk=place.pk).update(name=MARK, login=f"{MARK}{place.pk}", email=f"{MARK}{place.pk}@x")
    Assignment.objects.update(title=MARK)
    Version.objects.update(text=MARK)
    Review.objects.update(comment=MARK)
    Course.objects.update(join_code=None)
    Platform.objects.update(client_id="the other")
    Preferences.objects.all().delete()
    cohort.clock.move_to(OPENS)
    return cohort, world


def outcome(client, name, parts, sent, ids):
    """For a GET and a POST: the status, and how many rows each statement changed. The changes are then undone."""
    path = reverse(name, kwargs={part: ids[key] for part, key in parts.items()})
    data = {field: ids.get(value, value) if isinstance(value, str) else value for field, value in sent.items()}
    seen, session = [], {name: morsel for name, morsel in client.cookies.items() if name == "sessionid"}

    def note(execute, sql, params, many, context):
        result = execute(sql, params, many, context)
        change = re.match(r'(INSERT|UPDATE|DELETE)[A-Z ]*"(\w+)', sql)
        if change and change[2] not in ("accounts_tally", "django_session") and "last_used" not in sql[:50]:
            seen.append((change[0], context["cursor"].rowcount))
        return result

    for send in (client.get, client.post):
        with transaction.atomic(), connection.execute_wrapper(note):
            response = send(path, data)
            shown = response.getvalue().decode(errors="replace") + str(response.headers)
            transaction.set_rollback(True)
        client.cookies.clear()
        client.cookies.load(session)
        seen.append((response.status_code, MARK in shown.lower()))
    return seen


@pytest.mark.slow
@pytest.mark.parametrize("phase", [Phase.REVIEWING, Phase.PUBLISHED])
def test_another_courses_object_is_as_absent_as_one_that_never_was(make_cohort, phase):
    other, theirs = marked_world(make_cohort, phase)
    _, own, people, scripts = build_world(make_cohort, phase)
    # Being staff in one course must give nothing in a course in which one is a student.
    other.course.enrolments.create(user=people["instructor"].user, role="student", login="also a student")
    faults, telling = [], 0
    for name, names in routes():
        if name.startswith("admin:"):
            continue
        rule = RULES[name]
        parts = {part: rule.names.get(part, part) for part in names}
        if not own.keys() >= set(parts.values()):
            continue
        roles = [role for role in ("student", "ta", "instructor") if role in rule.who]
        for role, sent in [(role, sent) for role in roles for sent in (rule.data, MORE.get(name)) if sent is not None]:
            client = scripts[role] if name.startswith("api-") else browser(people[role])
            in_path = [(key, key, sent) for key in set(parts.values()) - {"course_id", "assignment_id"}]
            in_fields = [(str(key), "swapped", sent | {field: "swapped"}) for field, key in sent.items()]
            for key, slot, fields in in_path + in_fields:
                if not key.endswith("_id") or key not in theirs:
                    continue
                never = uuid.uuid4() if isinstance(theirs[key], uuid.UUID) else 999_999
                foreign, absent, mine = (
                    outcome(client, name, parts, fields, own | {slot: value})
                    for value in (theirs[key], never, own[key])
                )
                telling += mine != absent
                if foreign != absent:
                    faults.append(f"{name} as {role} with their {key}: {foreign}, not {absent}")
    assert not faults, "\n".join(faults)
    assert telling > 50  # the comparison does tell an object that is found from one that is not
