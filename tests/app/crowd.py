"""A large class around the five students of the routes' world. It is invented, and written in bulk."""

import random
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from django.db import connection
from django.db.models import CharField, F, Value
from django.db.models.functions import Cast, Concat
from django.utils import timezone

from fairmark.appeals.models import Appeal
from fairmark.courses.models import Criterion, Enrolment, Extension, Role, TeamMember
from fairmark.courses.schedule import Phase
from fairmark.grading.consensus.methods import DEFAULT_METHOD
from fairmark.grading.consensus.review_grades import DEFAULT_REVIEW_GRADE
from fairmark.grading.models import Grade, Ruling
from fairmark.lti.models import Member
from fairmark.portal.demo.coursework import work_create
from fairmark.portal.demo.people import accounts_create, invent_students, unused_domain
from fairmark.portal.demo.reviewing import reviews_create
from fairmark.portal.demo.topics import topics
from fairmark.reviews.models import Review, Score
from fairmark.rubrics.design import Design, design_of
from fairmark.rubrics.services import rubric_change
from fairmark.teams.bars import Bar
from tests.app.cohort import Cohort
from tests.app.test_api_routes import build

CRITERIA = 5
TEAM = 3
ONE_IN = 20  # so many have a bar, a ruling, a decline, an extension or an appeal


def _analyse():
    """As autovacuum does, which cannot see rows that are not committed."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")


class Crowd(Cohort):
    """`earlier` has a rubric and is published, `essay` has three reviews of everything, and `project` is for teams."""

    def __init__(self, clock, students):
        self.rng, self.began = random.Random(students), timezone.now()
        usual = {"reviews_due": 3, "method": DEFAULT_METHOD, "review_grade_method": DEFAULT_REVIEW_GRADE}
        usual["steers_to_checks"] = False  # so that the five review each other
        super().__init__(clock, 5, **usual, **self._dates(-10))
        self.others = self._enrol_many(students - 5)
        self.earlier = self._publish_with_rubric()
        self.new_assignment(title="Essay", **usual, **self._dates(0))
        self.essay = self._review_essay()
        teams = {"team_size": TEAM, "students_form_teams": True, "has_self_assessment": True, "has_extensions": True}
        self.new_assignment(title="Project", **usual, **teams, **self._dates(1))
        self.project = self._hand_in_project()
        _analyse()
        pairs = zip(self.others[::ONE_IN], self.others[TEAM::ONE_IN], strict=False)
        Bar.objects.bulk_create(Bar(from_enrolment=a, to_enrolment=b) for two in pairs for a, b in (two, two[::-1]))

    def world(self, phase):
        """The routes' world and its people. Roll it back before asking for another."""
        random.seed(1)  # so that the five draw the same lots in a class of any size
        self.clock.move_to(self.began)
        self.assignment = self.project if phase is Phase.SUBMITTING else self.essay
        for stale in (self.assignment, self.course):
            stale.refresh_from_db()
        _, world, people = build(lambda students, **_: self if students else Cohort(self.clock, 0), phase)
        link, now = self.course.lms_link, timezone.now()
        Member.objects.bulk_create(
            Member(link=link, subject=one.login, role=Role.STUDENT, place=one, seen_at=now) for one in self.others
        )
        appealed = Grade.objects.filter(publication__assignment=self.assignment, student__in=self.others[1::ONE_IN])
        alike = {"assignment": self.assignment, "reason": "Harsh", "created_at": now}
        Appeal.objects.bulk_create(
            Appeal(student_id=one.student_id, submission_id=one.result.submission_id, against=one, **alike)
            for one in appealed.select_related("result")
        )
        _analyse()
        return world, people

    def _dates(self, days):
        opens = self.began + timedelta(days=days, hours=1)
        closes = opens + timedelta(days=3)
        return {"opens_at": opens, "submissions_close_at": closes, "reviews_close_at": closes + timedelta(days=3)}

    def _enrol_many(self, number):
        users, self.sign_ins = accounts_create(invent_students(number, unused_domain(), self.rng))
        places = Enrolment.objects.bulk_create(
            Enrolment(course=self.course, user=one, role=Role.STUDENT, name=one.name, login=one.login, email=one.login)
            for one in users
        )
        digits = Cast(F("pk") + 100_000, CharField())
        self.course.enrolments.update(student_id=digits, lms_login=Concat(Value("s"), digits))
        return places

    def _publish_with_rubric(self):
        criteria = [Criterion(title=f"Part {part}", top=Decimal(4), weight=Decimal(4)) for part in range(CRITERIA)]
        seen = design_of(self.assignment.rubric).stamp
        rubric_change(self.seat(self.instructor), Design(criteria, 0, "", ""), seen=seen)
        self.assignment.refresh_from_db()
        topic = topics()["published"]
        topic = replace(topic, parts=(topic.parts * CRITERIA)[:CRITERIA])
        works = work_create(self.assignment, topic, self.students + self.others, self.rng)
        reviews_create(self.assignment, works, self.ta, self.rng)
        _analyse()
        self.run()
        self.publish()
        return self.assignment

    def _review_essay(self):
        essay = self.assignment
        reviews_create(essay, work_create(essay, topics()["reviewing"], self.others, self.rng), self.ta, self.rng)
        declined = essay.reviews.filter(reviewer__in=self.others[2::ONE_IN], number=3)
        Score.objects.filter(review__in=declined).delete()
        declined.update(state=Review.State.DECLINED, grade=None, rank=None, decline_reason="It will not open.")
        Ruling.objects.bulk_create(
            Ruling(assignment=essay, student=one, kind=Ruling.Kind.OVERRIDE, grade=8) for one in self.others[4::ONE_IN]
        )
        return essay

    def _hand_in_project(self):
        """Half of the class has, and the rest have no team yet."""
        project, half = self.assignment, self.others[: len(self.others) // 2]
        work_create(project, topics()["submitting"], half[::TEAM], self.rng)
        team_of = dict(project.team_members.values_list("student", "team"))
        TeamMember.objects.bulk_create(
            TeamMember(assignment=project, team_id=team_of[half[index - index % TEAM].pk], student=one)
            for index, one in enumerate(half)
            if index % TEAM
        )
        project.teams.update(name=Concat(Value("Group "), Cast("pk", CharField())))
        later = project.reviews_close_at + timedelta(days=1)
        Extension.objects.bulk_create(
            Extension(assignment=project, student=one, reviews_close_at=later) for one in self.others[5::ONE_IN]
        )
        return project
