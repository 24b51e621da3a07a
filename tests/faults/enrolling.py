"""Run by `fairmark manage shell`: `enrol` makes a class of invented people, and prints how to reach it."""

import json

from django.contrib.auth.hashers import make_password

from fairmark.accounts.models import User
from fairmark.accounts.tokens import token_create
from fairmark.courses.models import Enrolment, Role
from fairmark.courses.services.course import course_create

PASSWORD = "lemma-by-lemma"


def enrol(students):
    common = {"password": make_password(PASSWORD), "is_vouched_for": True}
    teacher = User.objects.create(name="Ines Teacher", login="ines@uni.example", can_create_courses=True, **common)
    course, users = course_create(instructor=teacher, title="Proofs", time_zone="UTC"), [teacher]
    for number in range(students):
        who = {"name": f"Pupil Surname{number:03}x", "login": f"pupil{number}@uni.example"}
        users.append(User.objects.create(**who, **common))
        Enrolment.objects.create(course=course, user=users[-1], role=Role.STUDENT, email=who["login"], **who)
    people = [
        {"login": one.login, "password": PASSWORD, "token": token_create(user=one, name="trial")} for one in users
    ]
    print(json.dumps({"course": str(course.pk), "instructor": people[0], "students": people[1:]}))
