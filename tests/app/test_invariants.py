"""What must hold after every step of a term. TERMS=500 tries that many other terms than the usual ones."""

import os
from collections import Counter, defaultdict

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import invariant, run_state_machine_as_test

from fairmark.courses.models import Assignment
from fairmark.courses.policy import Seat
from fairmark.courses.schedule import Phase as TermPhase
from fairmark.courses.selectors import students_of
from fairmark.grading.computing import results_compute
from fairmark.grading.draft import draft_of
from fairmark.grading.models import Grade, Ruling, Run
from fairmark.grading.runs import is_out_of_date
from fairmark.reviews.allocation import GRADED
from fairmark.reviews.duty import duties
from fairmark.reviews.eligibility import reviewable_by
from fairmark.reviews.models import Review
from fairmark.reviews.standing import standing
from fairmark.teams.bars import Bar
from tests.app.term_machine import Term

COUNTED = (Review.State.OPEN, Review.State.SUBMITTED)
FIGURES = ("student_id", "submission_id", "consensus", "late_penalty", "reviews_done", "reviews_due", "crowd_grade")


class CheckedTerm(Term):
    def __init__(self):
        super().__init__()
        self.published, self.owed_at_close = {}, {}
        self.barred = set()

    @invariant()
    def everything_holds(self):
        self.assignment = assignment = Assignment.objects.select_related("course").get(pk=self.assignment.pk)
        self.work = assignment.submissions.in_bulk()
        self.reviews = list(assignment.reviews.all())
        self.extensions = {one.student_id: one for one in assignment.extensions.all()}
        self.active = students_of(self.course.pk).in_bulk()
        self.authors = defaultdict(set)
        for student, submission in assignment.team_members.values_list("student", "team__submission"):
            self.authors[submission].add(student)
            self.wrote[submission].add(student)
        self.nothing_acknowledged_is_lost()
        self.stored_counts_equal_the_reviews()
        self.only_fit_reviews_count()
        self.exactly_the_fit_work_is_on_offer()
        self.teams_share_their_work_and_its_deadline()
        self.students_owe_what_they_are_told_and_can_do()
        self.a_run_that_can_be_published_is_right()
        self.published_grades_change_only_by_publishing_or_appeal()

    def nothing_acknowledged_is_lost(self):
        assert {pk: work.current_id for pk, work in self.work.items()} == self.receipts
        finished = {review.pk: review for review in self.reviews if review.finished_at}
        for pk, given in self.acknowledged.items():
            assert finished[pk].grade == given or finished[pk].state == Review.State.WITHDRAWN

    def stored_counts_equal_the_reviews(self):
        likely = Counter()
        for review in self.reviews:
            likely[review.submission_id] += review.likelihood
            if review.state != Review.State.OPEN:
                assert review.likelihood == (GRADED if review.state == Review.State.SUBMITTED else 0)
        assert {pk: work.likely_reviews for pk, work in self.work.items()} == {pk: likely[pk] for pk in self.work}

    def only_fit_reviews_count(self):
        if not self.assignment.published_at:  # published grades keep their reviews
            self.barred = set(Bar.objects.values_list("from_enrolment", "to_enrolment"))
        for review in self.reviews:
            if review.state in COUNTED:
                reviewer, work = review.reviewer_id, review.submission_id
                assert reviewer not in self.wrote[work], "reviews what is or was their own"
                assert not any((reviewer, author) in self.barred for author in self.authors[work]), "barred"
                assert review.version_id == self.work[work].current_id, "is of a replaced version"
                assert reviewer in self.active or review.finished_at, "is held by a student who has left"

    def exactly_the_fit_work_is_on_offer(self):
        now = timezone.now()
        if self.assignment.published_at or now < self.assignment.submissions_close_at:
            return
        writing = {pk for pk, one in self.extensions.items() if (one.submissions_close_at or now) > now}
        for pk, student in self.active.items():
            peers = {one.pk for one in self.active.values() if one.section == student.section}
            avoided = writing | {other for one, other in self.barred if one == pk}
            fit = {
                key
                for key, work in self.work.items()
                if work.in_pool and pk not in self.wrote[key] and self.authors[key] & peers
                if not self.authors[key] & avoided
            }
            assert set(reviewable_by(student, self.assignment, now).values_list("pk", flat=True)) == fit

    def teams_share_their_work_and_its_deadline(self):
        for pk, work in self.work.items():
            assert work.is_set_aside == self.authors[pk].isdisjoint(self.active)
            assert not (work.is_set_aside and work.in_pool)
            deadlines = {getattr(self.extensions.get(one), "submissions_close_at", None) for one in self.authors[pk]}
            assert len(deadlines) <= 1

    def students_owe_what_they_are_told_and_can_do(self):
        now, self.owed = timezone.now(), duties(self.assignment, list(self.active))
        for pk, duty in self.owed.items():
            seat = Seat(self.assignment, self.active[pk], self.extensions.get(pk))
            if seat.phase(now) not in (TermPhase.REVIEWING, TermPhase.GRADING):
                continue
            told = standing(seat, now)
            assert told.duty == duty
            if seat.phase(now) is TermPhase.REVIEWING and not duty.is_met:
                assert told.open_review or told.can_start or told.obstacle or told.uncounted_declines, "is stuck"
            if self.has_closed():
                assert duty.is_met or duty.due <= self.owed_at_close.get(pk, duty.due), "owes more after the close"
                self.owed_at_close.setdefault(pk, duty.due)

    def a_run_that_can_be_published_is_right(self):
        if not self.has_closed() or not (draft := draft_of(self.assignment)) or is_out_of_date(draft.run):
            return
        results = list(draft.results())
        afresh, _ = results_compute(Run(assignment=self.assignment, method=draft.run.method), lambda _: None)
        assert _figures(results) == _figures(afresh)
        for grade in draft.grades(results):
            result, duty, work = grade.result, self.owed[grade.student_id], grade.result.submission_id
            is_cut_short = grade.student_id in self.extensions or self.assignment.published_at
            assert result.reviews_done == duty.done
            assert result.reviews_due == duty.due or (is_cut_short and result.reviews_due < duty.due)
            given = [one.grade for one in self.reviews if one.submission_id == work and one.grade is not None]
            declined_count = sum(one.submission_id == work and one.state == "declined" for one in self.reviews)
            if not result.is_from_staff:
                mean = pytest.approx(sum(given) / len(given)) if given else None
                if declined_count <= len(given):
                    assert result.consensus == mean
                else:  # mostly declined work keeps a grade only if that was already published
                    assert result.consensus is None or (self.assignment.published_at and result.consensus == mean)
            if grade.consensus is None or grade.consensus == 0:
                ruling = draft.rulings.get(grade.student_id)
                is_ruled_zero = ruling and ruling.kind == Ruling.Kind.ZERO and not work and not result.is_extended
                assert grade.final_grade is None or is_ruled_zero, "missing became 0"

    def published_grades_change_only_by_publishing_or_appeal(self):
        if not self.assignment.published_at:
            return
        current = Grade.objects.filter(is_current=True).order_by("publication__number")
        rows = current.values_list("student", "status", "final_grade", "consensus", "result__submission__current")
        # With the work that it is for, which must not be replaced under it.
        shown = {student: (status, final, consensus and version) for student, status, final, consensus, version in rows}
        assert {student for student in shown if shown[student] != self.published.get(student)} <= self.may_move
        self.published, self.may_move = shown, set()


def _figures(results):
    return sorted(tuple(getattr(result, name) for name in FIGURES) for result in results)


@pytest.mark.slow
def test_any_order_of_events_keeps_the_invariants(db):
    terms = os.environ.get("TERMS")
    chosen = settings(
        max_examples=int(terms or 10),
        stateful_step_count=30,
        derandomize=not terms,
        phases=[Phase.generate],  # shrinking takes minutes, and the steps are printed without it
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(CheckedTerm, settings=chosen)
