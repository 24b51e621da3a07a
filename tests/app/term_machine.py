"""A small class, of invented people, in which anything can happen in any order."""

import random
from collections import defaultdict
from contextlib import ExitStack, suppress
from datetime import timedelta
from decimal import Decimal

import time_machine
from django.db import transaction
from django.utils import timezone
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from fairmark.appeals.services import appeal_answer, appeal_create
from fairmark.common.errors import Refused
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import Seat
from fairmark.courses.schedule import Phase
from fairmark.grading.models import Ruling
from fairmark.grading.rulings import missing_rule
from fairmark.grading.runs import runs_request_for_closed
from fairmark.reviews.allocation import holds_release
from fairmark.reviews.services import review_decline
from fairmark.submissions.selectors import own_submissions
from fairmark.teams.bars import Bar, bar_add, bar_remove
from fairmark.teams.moving import students_move
from fairmark.teams.planning import Group, plan_of
from fairmark.workflows import extensions
from fairmark.workflows.dropping import students_drop, students_restore
from tests.app.cohort import OPENS, Cohort

SIZE = 5
HOUR = timedelta(hours=1)
someone, grade = st.integers(0, SIZE - 1), st.integers(1, 10)  # never 0, so that a 0 can only be a fault


class Term(RuleBasedStateMachine):
    """Work is due after 24 hours, late work after 50 and reviews after 72. Any step may be refused."""

    def __init__(self):
        super().__init__()
        self.context = ExitStack()
        self.context.enter_context(transaction.atomic())
        self.clock = self.context.enter_context(time_machine.travel(OPENS, tick=False))
        random.seed(1)
        self.wrote = defaultdict(set)  # by submission: everyone who has been one of its authors
        self.acknowledged = {}  # by review: the grade that its reviewer was told is in
        self.receipts = {}  # by submission: the last version that was acknowledged
        self.has_read = set()  # students who were given a classmate's work since they were last given more time
        self.may_move = set()  # students whose published grade the last step was allowed to change

    def teardown(self):
        transaction.set_rollback(True)
        self.context.close()

    @initialize(
        due=st.integers(1, 4),
        rules=st.sets(st.sampled_from(["reviews_within_section", "only_authors_review", "allows_extra_reviews"])),
        idle=st.sets(someone, max_size=2),
        pair=st.sampled_from([{0, 1}, {3}]),
        rounds=st.sampled_from([1, 2, None]),
    )
    def begin(self, due, rules, idle, pair, rounds):
        settings = {"reviews_due": due, "team_size": 3, "late_until": OPENS + 50 * HOUR} | dict.fromkeys(rules, True)
        self.cohort = Cohort(self.clock, SIZE, **settings)
        self.assignment, self.course = self.cohort.assignment, self.cohort.course
        self.move(pair, None)
        for who in sorted(set(range(SIZE)) - idle):
            self.submit(who)
        for _ in range(rounds or 0):  # most terms begin in the thick of reviewing
            self.clock.move_to(OPENS + 25 * HOUR)
            self.all_review(5)

    def student(self, who):
        return Enrolment.objects.get(pk=self.cohort.students[who].pk)

    def present(self, who):
        """The student, as a list that is empty if they are out of the course."""
        return [student for student in [self.student(who)] if not student.dropped_at]

    def team_of(self, student):
        teams = student.memberships.values("team")
        return {student.pk, *self.assignment.team_members.filter(team__in=teams).values_list("student", flat=True)}

    @property
    def staff(self):
        return Seat(self.assignment, self.cohort.instructor)

    def has_closed(self):
        return timezone.now() >= self.assignment.reviews_close_at

    @rule(hours=st.sampled_from([25, 1, 12, 48]))
    def wait(self, hours):
        self.clock.shift(hours * HOUR)
        holds_release(now=timezone.now())
        runs_request_for_closed(now=timezone.now())

    @rule(who=someone)
    def submit(self, who):
        for student in self.present(who):
            with suppress(Refused):
                version = self.cohort.submit(student, f"Proof {random.random()}")
                assert not self.has_read & self.team_of(student), "read a classmate's work, then changed their own"
                assert version.number == 1 or not version.is_late, "late work replaced earlier work"
                self.receipts[version.submission_id] = version.pk

    @rule(who=someone, then=st.sampled_from(["grade", "grade", "decline", "leave open"]), given=grade)
    def review(self, who, then, given):
        for student in self.present(who):
            with suppress(Refused):
                if not (review := self.cohort.claim(student)):
                    return
                if review.assigned_at == timezone.now():
                    self.has_read.add(student.pk)
                if then == "grade":
                    self.acknowledged[self.cohort.hand_in(review, given).pk] = given
                if then == "decline":
                    review_decline(self.cohort.seat(student), review.number, reason="Blank.", now=timezone.now())

    @precondition(lambda self: not self.has_closed())
    @rule(given=grade)
    def all_review(self, given):
        for who in range(SIZE):
            self.review(who, "grade", (given + who) % 10 + 1)

    @rule(who=someone)
    def drop_or_restore(self, who):
        student = self.student(who)
        if student.dropped_at:
            students_restore(self.course, [student])
        else:
            students_drop(self.course, [student], now=timezone.now())

    @rule(
        who=someone,
        work=st.sampled_from([30, 6, 200, None]),
        reviews=st.sampled_from([None, 100]),
        is_used=st.sampled_from([True, False]),
    )
    def extend(self, who, work, reviews, is_used):
        self.clock.shift(timedelta(seconds=1))
        now = timezone.now()
        since = max(now, self.assignment.submissions_close_at)
        deadlines = {
            "submissions_close_at": work and since + work * HOUR,
            "reviews_close_at": reviews and since + reviews * HOUR,
        }
        for student in self.present(who):
            with suppress(Refused):
                extensions.extension_grant(self.staff, student, **deadlines, now=now)
                self.has_read -= self.team_of(student) if work else set()
        self.clock.shift(timedelta(seconds=1))
        if is_used:
            self.submit(who)

    @precondition(lambda self: self.assignment.extensions.exists())
    @rule(which=someone, by_staff=st.booleans())
    def end_extension(self, which, by_staff):
        held = list(self.assignment.extensions.order_by("pk"))
        student = held[which % len(held)].student
        with suppress(Refused):
            if by_staff:
                extensions.extension_remove(self.staff, student)
            elif not student.dropped_at:
                extensions.extension_finish(self.cohort.seat(student), now=timezone.now())

    @precondition(lambda self: not self.assignment.published_at)
    @rule(who=st.sets(someone, min_size=1, max_size=2), to=st.none() | someone)
    def move(self, who, to):
        teams = list(self.assignment.teams.order_by("pk"))
        team = teams[to % len(teams)].pk if to is not None and teams else None
        groups = [Group([self.cohort.students[one].pk for one in sorted(who)], team=team)]
        students_move(self.staff, groups, previewed_key=plan_of(self.assignment, groups).key)
        for extension in self.assignment.extensions.exclude(submissions_close_at=None):
            # The preview warns that a team-mate's extension is shared with those who have read others' work.
            if not extension.student.reviews.filter(assigned_at__gt=extension.granted_at).exists():
                self.has_read.discard(extension.student_id)

    @rule(who=someone, step=st.integers(1, SIZE - 1))
    def bar_or_lift(self, who, step):
        one, other = self.student(who), self.student((who + step) % SIZE)
        if bar := Bar.objects.order_by("pk").filter(from_enrolment=one).first():
            bar_remove(self.cohort.instructor, bar.pk)
        else:
            bar_add(self.cohort.instructor, one, other)

    @precondition(lambda self: self.assignment.reviews_within_section)
    @rule(who=someone)
    def change_section(self, who):
        student = self.student(who)
        Enrolment.objects.filter(pk=student.pk).update(section="" if student.section else "Evening")

    @rule(who=someone, given=grade)
    def grade_as_staff(self, who, given):
        for student in self.present(who):
            if own_submissions(Seat(self.assignment, student)).exists():
                with suppress(Refused):
                    self.cohort.staff_grade(student, given)

    @precondition(lambda self: self.assignment.submissions.filter(current__is_late=True).exists())
    @rule()
    def waive_or_restore(self):
        late = self.assignment.submissions.filter(current__is_late=True).earliest("pk")
        with suppress(Refused):
            extensions.penalty_waive(self.staff, late.current.sent_by, waived=not late.team.is_penalty_waived)

    @rule()
    def run(self):
        assert self.cohort.run().finished_at

    @precondition(lambda self: self.has_closed())
    @rule(missing=st.sampled_from([Ruling.Kind.ZERO, Ruling.Kind.EXCUSED]), afresh=st.sampled_from([True, True, False]))
    def publish(self, missing, afresh):
        if afresh or not self.assignment.runs.exclude(finished_at=None).exists():
            self.run()
        with suppress(Refused):
            missing_rule(self.staff, kind=missing, now=timezone.now())
            self.cohort.publish()
            self.may_move = {student.pk for student in self.cohort.students}

    @precondition(lambda self: self.assignment.published_at)
    @rule(who=someone, given=grade)
    def appeal(self, who, given):
        for student in self.present(who):
            seat, now = self.cohort.seat(student), timezone.now()
            if seat.phase(now) is not Phase.PUBLISHED:
                return
            with suppress(Refused), transaction.atomic():
                appeal_create(seat, reason="Look again.", now=now)
                appeal = self.assignment.appeals.get(student=student, answered_at=None)
                appeal_answer(self.staff, appeal, answer="Done.", new_grade=Decimal(given), now=now)
                self.may_move = self.team_of(student)
