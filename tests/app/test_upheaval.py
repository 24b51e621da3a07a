"""Staff change the class while it is reviewing, each person on a connection of their own."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.db.models import F, Sum
from django.http import Http404
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.reviews.models import Review
from fairmark.teams.bars import IN_PLAY, bar_add
from fairmark.teams.moving import students_move
from fairmark.teams.planning import Group, plan_of
from fairmark.workflows.dropping import students_drop, students_restore
from fairmark.workflows.extensions import extension_finish, extension_grant
from tests.services import wait_for

pytestmark = pytest.mark.django_db(transaction=True)

TURNS = 6


@pytest.mark.slow
def test_r7_r8_changes_in_the_middle_of_reviewing_neither_deadlock_nor_leave_an_unfit_review(make_cohort):
    cohort = make_cohort(12, reviews_due=11, team_size=3).start_reviewing()
    students, now = cohort.students, timezone.now()

    def review(student):
        if claimed := cohort.claim(student):
            cohort.hand_in(claimed, random.randint(1, 10))

    def move():
        seat, groups = cohort.seat(cohort.instructor), [Group([one.pk for one in random.sample(students, 2)])]
        students_move(seat, groups, previewed_key=plan_of(seat.assignment, groups).key)

    def drop_and_restore():
        some = random.sample(students, 2)
        students_drop(cohort.course, some, now=now)
        students_restore(cohort.course, some)

    def replace():
        student, deadlines = random.choice(students), {"submissions_close_at": now + timedelta(hours=1)}
        extension_grant(cohort.seat(cohort.instructor), student, **deadlines, reviews_close_at=None, now=now)
        cohort.submit(student, f"Proof {random.random()}")
        extension_finish(cohort.seat(student), now=now)

    def take_turns(act):
        with closing(connection):
            for _ in range(TURNS):
                with suppress(Refused, Http404):
                    act()

    acts = [move, drop_and_restore, replace, lambda: bar_add(cohort.instructor, *random.sample(students, 2))]
    acts += [lambda student=student: review(student) for student in students]
    with ThreadPoolExecutor(len(acts)) as pool:
        list(pool.map(take_turns, acts))

    counted = Review.objects.filter(IN_PLAY)
    assert counted.exists()
    for unfit in ("team__students", "team__former_students", "team__students__barred"):
        assert not counted.filter(**{f"submission__{unfit}": F("reviewer")}), unfit
    assert not counted.exclude(version=F("submission__current"))
    for work in cohort.assignment.submissions.annotate(likely=Sum("reviews__likelihood", default=0)):
        assert (work.likely_reviews, work.is_set_aside) == (work.likely, not work.team.students.exists())


@pytest.mark.postgres_only  # SQLite lets only one transaction write at a time
def test_work_is_replaced_while_its_review_is_being_handed_in(make_cohort):
    cohort = make_cohort(2).start_reviewing()
    author, reviewer = cohort.students
    review, now = cohort.claim(reviewer), timezone.now()
    deadlines = {"submissions_close_at": now + timedelta(hours=1), "reviews_close_at": None}
    extension_grant(cohort.seat(cohort.instructor), author, **deadlines, now=now)

    def replace():
        with closing(connection):
            return cohort.submit(author, "A better proof.")

    def someone_waits_for_us():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))")
            return cursor.fetchone()

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        Review.objects.select_for_update().get()
        replaced = pool.submit(replace)
        wait_for(someone_waits_for_us)
        cohort.hand_in(review, 4)

    review.refresh_from_db()
    assert (replaced.result().number, review.state, review.finished_at) == (2, Review.State.WITHDRAWN, now)
