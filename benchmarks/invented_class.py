"""A course of invented students, for the benchmarks that drive it. Django must be set up before this is imported."""

from datetime import timedelta
from decimal import Decimal
from random import Random

from django.utils import timezone

from fairmark.courses.models import Criterion, Enrolment, Role
from fairmark.courses.policy import Seat
from fairmark.courses.services.course import course_create
from fairmark.grading.consensus.methods import DEFAULT_METHOD
from fairmark.grading.consensus.review_grades import DEFAULT_REVIEW_GRADE
from fairmark.portal.demo.people import accounts_create, invent_students, unused_domain
from fairmark.rubrics.design import Design, design_of
from fairmark.rubrics.services import rubric_change
from fairmark.workflows.assignments import assignment_create


class InventedClass:
    def __init__(self, students):
        domain = unused_domain()
        [teacher], [self.instructor_sign_in] = accounts_create([("Invented Instructor", f"instructor@{domain}")])
        users, self.sign_ins = accounts_create(invent_students(students, domain, Random(students)))
        self.course = course_create(instructor=teacher, title="Benchmark", time_zone="UTC")
        self.instructor = self.course.enrolments.get()
        self.students = Enrolment.objects.bulk_create(
            Enrolment(course=self.course, user=user, name=user.name, login=user.login, role=Role.STUDENT)
            for user in users
        )

    def assignment(self, *, criteria=0, levels=5, closes_in_days=1, **settings):
        """With the default methods. Reviewing closes five days after submissions do."""
        closes = timezone.now() + timedelta(days=closes_in_days)
        assignment = assignment_create(
            self.instructor,
            title="Binary search",
            instructions="Explain **why** binary search ends, and what it costs.",
            opens_at=closes - timedelta(days=7),
            submissions_close_at=closes,
            reviews_close_at=closes + timedelta(days=5),
            method=DEFAULT_METHOD,
            review_grade_method=DEFAULT_REVIEW_GRADE,
            **settings,
        )
        rows = [[str(points), f"Level {points}", ""] for points in reversed(range(levels))]
        parts = [Criterion(title=f"Part {part}", top=Decimal(levels - 1), level_rows=rows) for part in range(criteria)]
        rubric_change(
            Seat(assignment, self.instructor), Design(parts, 0, "", ""), seen=design_of(assignment.rubric).stamp
        )
        assignment.refresh_from_db()
        return assignment
