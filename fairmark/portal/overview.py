"""The figures on an assignment's first page, for staff."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import Count, QuerySet

from fairmark.appeals.selectors import open_appeals, open_reports
from fairmark.checks.queue import Budget, budget_of
from fairmark.courses.policy import Seat, in_sight
from fairmark.courses.selectors import students_in_sight
from fairmark.grading.rulings import without_work
from fairmark.grading.selectors import latest_publication
from fairmark.reviews import duty
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import coverage, staff_queue
from fairmark.submissions.selectors import work_in_sight


@dataclass(frozen=True)
class Overview:
    """Each figure is counted when it is first read, so that a phase pays only for those that it shows."""

    seat: Seat
    now: datetime

    @cached_property
    def students(self) -> int:
        return students_in_sight(self.seat.member).count()

    @cached_property
    def yet_to_join(self) -> int:
        return students_in_sight(self.seat.member).filter(user=None).count()

    @cached_property
    def submitted(self) -> int:
        return self.students - without_work(self.seat.assignment).filter(in_sight(self.seat.member)).count()

    @cached_property
    def finished_reviewing(self) -> int:
        return self.students - duty.with_reviews_left(self.seat.assignment, students_in_sight(self.seat.member)).count()

    @cached_property
    def coverage(self) -> dict[int, int]:
        """Submissions by their number of graded reviews."""
        return coverage(self.seat)

    @property
    def reviews(self) -> int:
        return sum(reviews * submissions for reviews, submissions in self.coverage.items())

    @property
    def submissions(self) -> int:
        return sum(self.coverage.values())

    @cached_property
    def waiting_for_staff(self) -> int:
        return staff_queue(self.seat, self.now).count()

    @cached_property
    def declines(self) -> int:
        return self._declined().count()

    @cached_property
    def declines_to_check(self) -> int:
        return duty.declines_that_do_not_count(self._declined()).count()

    @cached_property
    def budget(self) -> Budget:
        return budget_of(self.seat.assignment, self.now)

    @cached_property
    def appeals_and_reports(self) -> int:
        return open_appeals(self.seat).count() + open_reports(self.seat).count()

    @cached_property
    def published(self) -> dict[str, int]:
        """How many `students` the latest publication has, and how many of them are `graded`."""
        if (publication := latest_publication(self.seat.assignment)) is None:
            return {}
        grades = publication.current_grades().filter(in_sight(self.seat.member, "student__"), student__dropped_at=None)
        return grades.aggregate(students=Count("*"), graded=Count("final_grade"))

    def _declined(self) -> QuerySet[Review]:
        return duty.declines(self.seat.assignment).filter(work_in_sight(self.seat, "submission__"))
