"""Fairmark's side. Each operation starts as a view does, from a user and an id, and so pays for authorising them."""

from decimal import Decimal

from django.utils import timezone

from benchmarks.ora2_side import serve
from fairmark.config.startup import database_prepare

database_prepare()

from benchmarks.invented_class import InventedClass  # noqa: E402
from fairmark.courses.policy import INSTRUCTORS, STUDENTS, seat_or_404  # noqa: E402
from fairmark.grading import computing  # noqa: E402, F401  # a worker loads it once, not for each run
from fairmark.grading.runs import run_request_by  # noqa: E402
from fairmark.jobs.running import job_run  # noqa: E402
from fairmark.reviews.allocation import review_claim  # noqa: E402
from fairmark.reviews.policy import own_review_or_404  # noqa: E402
from fairmark.reviews.selectors import reviewed_version  # noqa: E402
from fairmark.reviews.services import review_submit  # noqa: E402
from fairmark.workflows.handing_in import work_hand_in  # noqa: E402


class Ours:
    def prepare(self, students, criteria, levels, reviews, essay):
        invented = InventedClass(students)
        self.essay, self.open_reviews = essay, {}
        self.instructor, self.users = invented.instructor.user, [student.user for student in invented.students]
        self.assignment = invented.assignment(criteria=criteria, levels=levels, reviews_due=reviews, closes_in_days=-1)
        for user in self.users:
            work_hand_in(seat_or_404(user, self.assignment.pk, STUDENTS), text=essay, now=self.assignment.opens_at)

    def next_review(self, student):
        review = review_claim(seat_or_404(self.users[student], self.assignment.pk, STUDENTS), now=timezone.now())
        assert reviewed_version(review).text == self.essay  # ORA2 returns the work, so this side reads it too
        self.open_reviews[student] = review.pk

    def save_review(self, student, points, feedback):
        seat, review = own_review_or_404(self.users[student], self.open_reviews.pop(student))
        given = {review.number: [Decimal(each) for each in points]}
        review_submit(seat, review.number, comment=feedback, points=given, places={}, now=timezone.now())

    def grade(self):
        run = run_request_by(seat_or_404(self.instructor, self.assignment.pk, INSTRUCTORS), now=timezone.now())
        job_run(run.job_id)
        return run.results.exclude(crowd_grade=None).count()


serve(Ours())
