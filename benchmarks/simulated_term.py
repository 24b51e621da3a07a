"""Invented students who review through the real services, for allocation.py. Django must be set up first."""

import heapq
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from uuid import uuid4

import numpy as np
from django.db import transaction

from fairmark.accounts.models import User
from fairmark.courses.models import Assignment, Enrolment, Role
from fairmark.courses.policy import Seat
from fairmark.courses.services.course import course_create
from fairmark.grading.consensus.types import Floats, Ints
from fairmark.grading.models import PrecisionUpdate
from fairmark.grading.precision import precision_request
from fairmark.jobs.running import job_run
from fairmark.reviews.allocation import holds_release, review_claim
from fairmark.reviews.models import Review
from fairmark.reviews.services import review_submit
from fairmark.workflows.assignments import assignment_create
from fairmark.workflows.handing_in import work_hand_in

TERM_STARTS = datetime(2027, 3, 1, tzinfo=UTC)
REVIEW_MINUTES = 3 * 24 * 60
SWEEP_MINUTES = 5
NO_SHOWS = 0.1  # of the students, in each assignment
RUSHED = 0.4  # start in the last hour, and do what they can before it ends
FLAKY = 0.2  # of the students, the same all term
WALKS_AWAY = {True: 0.2, False: 0.01}  # from a review, for good; by whether the student is flaky
INTERRUPTED = 0.05  # of the reviews, for some hours


@dataclass(frozen=True)
class Allocated:
    """One assignment's graded reviews, with students and their submissions by their place in the class."""

    submission: Ints
    reviewer: Ints
    lots: Floats  # per submission, for the random checks; below 0 where reviewers were steered to it


def run_term(grades: Sequence[Floats], top: int, seed: int, *, routed: bool, steered_percent: int) -> list[Allocated]:
    """`grades` has what each reviewer would give each submission, per assignment."""
    random.seed(seed)  # the allocator's lots
    teacher = User.objects.create(name="Simulated", login=f"{uuid4()}@uni.example", can_create_courses=True)
    course = course_create(instructor=teacher, title="Simulated", time_zone="UTC")
    instructor = course.enrolments.get()
    students = Enrolment.objects.bulk_create(
        Enrolment(course=course, role=Role.STUDENT, login=str(number)) for number in range(len(grades[0]))
    )
    term = []
    for week, its_grades in enumerate(grades):
        opens_at = TERM_STARTS + timedelta(weeks=week)
        if routed:
            precision_request(course, now=opens_at)
            job_run(PrecisionUpdate.objects.get(course=course).job_id)
        with transaction.atomic():  # one commit, for speed
            assignment = assignment_create(
                instructor,
                title=f"Week {week}",
                top=Decimal(top),
                opens_at=opens_at,
                submissions_close_at=opens_at + timedelta(days=1),
                reviews_close_at=opens_at + timedelta(days=1, minutes=REVIEW_MINUTES),
                steers_to_checks=steered_percent > 0,
                check_percent=steered_percent,
            )
            seats = [Seat(assignment, student) for student in students]
            term.append(_run_assignment(seats, its_grades, random.Random(f"{seed}/{week}")))
    return term


def _run_assignment(seats: Sequence[Seat], grades: Floats, rng: random.Random) -> Allocated:
    assignment = seats[0].assignment
    place_of = {
        work_hand_in(seat, text="Work.", now=assignment.opens_at).submission_id: place
        for place, seat in enumerate(seats)
    }
    moments = [
        [(minute, place, step) for step, minute in enumerate(_minutes(assignment, place < FLAKY * len(seats), rng))]
        for place in range(len(seats))
    ]
    held: dict[int, Review | None] = {}
    graded, swept = [], 0.0
    for minute, place, _ in heapq.merge(*moments):
        if minute >= REVIEW_MINUTES:
            break
        now = assignment.submissions_close_at + timedelta(minutes=minute)
        if review := held.pop(place, None):
            author = place_of[review.submission_id]
            points = {review.number: [Decimal(f"{grades[place, author]:.2f}")]}
            review_submit(seats[place], review.number, comment="", points=points, places={}, now=now)
            graded.append((author, place))
            continue
        if minute - swept >= SWEEP_MINUTES:
            holds_release(now=now)
            swept = minute
        held[place] = review_claim(seats[place], now=now)
    holds_release(now=assignment.reviews_close_at + timedelta(days=365))  # or later sweeps would revisit this one
    rows = assignment.submissions.order_by("pk").values_list("check_lot", "is_steered_to")
    submission, reviewer = np.array(graded).T
    return Allocated(submission, reviewer, np.array([lot - is_steered_to for lot, is_steered_to in rows]))


def _minutes(assignment: Assignment, is_flaky: bool, rng: random.Random) -> Iterator[float]:
    """When one student asks for a review, hands it in, asks for the next, and so on."""
    if rng.random() < NO_SHOWS:
        return
    minute = REVIEW_MINUTES - rng.uniform(30, 60) if rng.random() < RUSHED else rng.uniform(0, REVIEW_MINUTES - 60)
    for _ in range(assignment.reviews_due):
        yield minute
        if rng.random() < WALKS_AWAY[is_flaky]:
            return
        minute += 6 * rng.lognormvariate(0, 0.5) + (rng.uniform(60, 600) if rng.random() < INTERRUPTED else 0)
        yield minute
