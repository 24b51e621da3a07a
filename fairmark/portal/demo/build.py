"""Putting the demo course together."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random
from typing import Any

from django.db import transaction
from django.db.models import CharField, F, Value
from django.db.models.functions import Cast, Concat
from django.utils import timezone

from fairmark.appeals.services import appeal_create
from fairmark.courses.models import Assignment, Enrolment, Role
from fairmark.courses.policy import Seat
from fairmark.courses.services.course import course_create
from fairmark.grading.curving import anchor_set, letters_set
from fairmark.grading.draft import draft_of
from fairmark.grading.publishing import publish
from fairmark.grading.runs import run_request
from fairmark.jobs.running import job_run
from fairmark.portal.demo.coursework import teams_create, work_create
from fairmark.portal.demo.people import SignIn, accounts_create, invent_students, unused_domain
from fairmark.portal.demo.reviewing import reviews_create
from fairmark.portal.demo.topics import Topic, topics
from fairmark.rubrics.design import design_of
from fairmark.rubrics.services import rubric_change
from fairmark.workflows.assignments import assignment_create

APPEAL = "I think that my reviewers were hard on my argument that the loop ends. Could you read it again?"

# In days from today: when each assignment opens, and when its submissions and its reviews close.
DAYS = {
    "published": (-32, -24, -19),
    "grading": (-18, -10, -1),
    "reviewing": (-10, -1, 8),
    "submitting": (-4, 11, 16),
    "upcoming": (12, 21, 26),
}
SETTINGS: dict[str, dict[str, Any]] = {
    "grading": {"check_percent": 25},  # leaves some spot checks to try
    "submitting": {"grace_minutes": 10, "has_self_assessment": True},
    "upcoming": {"team_size": 3, "students_form_teams": True},
}
LATE_WINDOW = timedelta(days=2)


@dataclass(frozen=True)
class Demo:
    course: str
    assignments: dict[str, str]
    instructor: SignIn
    tas: list[SignIn]
    students: list[SignIn]

    def sign_ins(self) -> str:
        people = {"Instructor": self.instructor, "TA": self.tas[0], "Student": self.students[-1]}
        width = max(len(person.login) for person in people.values())
        lines = [
            f"  {role:<10}  {person.login:<{width}}  password {person.password}" for role, person in people.items()
        ]
        return "\n".join(["Demo course (everyone in it is invented, and its students share a password):", *lines])


@transaction.atomic
def demo_create(*, students: int, seed: int) -> Demo:
    rng, domain, now = Random(seed), unused_domain(), timezone.now()
    [instructor_user], [instructor_sign_in] = accounts_create([("Demo Instructor", f"instructor@{domain}")])
    ta_users, ta_sign_ins = accounts_create([("Demo Assistant", f"ta@{domain}"), ("Second Assistant", f"ta2@{domain}")])
    student_users, student_sign_ins = accounts_create(invent_students(students, domain, rng))
    course = course_create(instructor=instructor_user, title="Algorithms (demo)", time_zone="UTC")
    instructor = course.enrolments.get()
    ta, _, *class_list = Enrolment.objects.bulk_create(
        Enrolment(course=course, user=user, name=user.name, login=user.login, email=user.login, role=role)
        for users, role in [(ta_users, Role.TA), (student_users, Role.STUDENT)]
        for user in users
    )
    _give_roster_details(class_list)

    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    assignments = {}
    for phase, topic in topics().items():
        assignment = assignments[phase] = _assignment_create(instructor, phase, topic, midnight)
        authors = {"upcoming": [], "submitting": class_list[: students // 3]}.get(phase, class_list)
        works = work_create(assignment, topic, authors, rng)
        if phase in ("published", "grading"):
            reviews_create(assignment, works, ta, rng)
            job_run(run_request(assignment, now=now).job_id)
    teams_create(assignments["upcoming"], class_list[: students * 3 // 4])  # the rest can still form their own
    _curve_and_publish(assignments["published"], instructor)
    appeal_create(Seat(assignments["published"], class_list[0]), reason=APPEAL, now=timezone.now())
    return Demo(
        course=str(course.pk),
        assignments={phase: str(assignment.pk) for phase, assignment in assignments.items() if phase != "upcoming"},
        instructor=instructor_sign_in,
        tas=ta_sign_ins,
        students=student_sign_ins,
    )


def _assignment_create(instructor: Enrolment, phase: str, topic: Topic, midnight: datetime) -> Assignment:
    opens_at, due_at, reviews_close_at = (midnight + timedelta(days=days) for days in DAYS[phase])
    settings = SETTINGS.get(phase, {})
    assignment = assignment_create(
        instructor,
        title=topic.title,
        instructions=topic.instructions,
        opens_at=opens_at,
        submissions_close_at=due_at + timedelta(minutes=settings.get("grace_minutes", 0)),
        late_until=due_at + LATE_WINDOW if phase == "submitting" else None,
        reviews_close_at=reviews_close_at,
        steers_to_checks=False,  # so that every submission gets its even share of reviews
        **settings,
    )
    rubric_change(Seat(assignment, instructor), topic.rubric, seen=design_of(assignment.rubric).stamp)
    assignment.refresh_from_db()
    return assignment


def _give_roster_details(students: list[Enrolment]) -> None:
    places = Enrolment.objects.filter(course=students[0].course_id, role=Role.STUDENT)
    number = Cast(F("pk") + 41_000, CharField())
    places.update(student_id=Concat(Value("00"), number), lms_login=Concat(Value("s"), number), section="Morning")
    places.filter(pk__gte=students[len(students) // 2].pk).update(section="Afternoon")


def _curve_and_publish(assignment: Assignment, instructor: Enrolment) -> None:
    seat = Seat(assignment, instructor)
    anchor_set(seat, crowd_grade=Decimal(6), final_grade=Decimal("6.5"))
    letters_set(seat, written="A 8.5, B 7, C 5.5, D 4, F 0")
    draft = draft_of(assignment)
    publish(seat, previewed_key=draft.key if draft else "", now=timezone.now())
