"""From the database to the arrays that the methods take."""

import hashlib
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
from django.db.models import Case, Count, FloatField, Max, QuerySet, Sum, When
from django.db.models.functions import Cast

from fairmark.common.numbers import exact
from fairmark.courses.models import Assignment
from fairmark.courses.selectors import students_of
from fairmark.grading.consensus.methods import METHODS, with_staff_grades
from fairmark.grading.consensus.types import Consensus, Course, Floats, Ints, Round
from fairmark.grading.extended import extended_students, lowered_graded_dues
from fairmark.practice.models import Attempt, Sample
from fairmark.reviews.contested import find_mostly_declined_ids
from fairmark.reviews.duty import count_declines_confirmed_at_close
from fairmark.reviews.models import Review, StaffGrade
from fairmark.submissions.lateness import late_penalties


@dataclass(frozen=True)
class Inputs:
    sources: Sequence[str]  # for each round, what it is of
    course: Course  # the round to grade comes last
    submission_ids: Sequence[Ints]  # for each round, by index
    reviewer_ids: Ints
    penalties: Floats  # per submission of the last round; a staff grade that is marked as a penalty, or NaN
    withheld_ids: frozenset[int]  # the course's submissions whose reviews are omitted from every round

    @property
    def round_with_penalties(self) -> Round:
        """The last round with every staff grade. Never pass it to code that learns from `staff`."""
        round_ = self.course.rounds[-1]
        return replace(round_, staff=np.fmax(round_.staff, self.penalties))

    def apply_penalties(self, consensus: Consensus) -> Consensus:
        return with_staff_grades(self.round_with_penalties, consensus)

    def packed(self) -> bytes:
        """Everything but the words of the reviews, which their lengths stand in for."""
        arrays: dict[str, Any] = {
            "reviewer_ids": self.reviewer_ids,
            "penalties": self.penalties,
            "withheld_ids": np.array(sorted(self.withheld_ids), dtype=np.int64),
        }
        for index, round_ in enumerate(self.course.rounds):
            names = ("top", "staff", "submission", "reviewer", "grade", "rank", "rating")
            arrays |= {f"{index}/{name}": getattr(round_, name) for name in names}
            arrays[f"{index}/length"] = [len(text) for text in round_.text]
            arrays[f"{index}/submission_ids"] = self.submission_ids[index]
            arrays[f"{index}/source"] = self.sources[index]
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **arrays)
        return buffer.getvalue()


def inputs_load(assignment: Assignment, *, with_history: bool) -> Inputs:
    """An assignment is graded from itself and those before it, so later work never moves an earlier grade."""
    loaded, withheld_ids = {}, find_withheld_ids(assignment)
    for one in assignments_so_far(assignment) if with_history else [assignment]:
        if with_history and one.has_practice:
            loaded[f"practice for {one.pk}"] = _practice_load(one)
        loaded[str(one.pk)] = _round_load(one, withheld_ids)
    rounds, submission_ids = zip(*loaded.values(), strict=True)
    reviewer_ids = np.unique(np.concatenate([round_.reviewer for round_ in rounds]))
    indexed = [replace(round_, reviewer=np.searchsorted(reviewer_ids, round_.reviewer)) for round_ in rounds]
    marked = StaffGrade.objects.filter(submission__assignment=assignment, is_penalty=True)
    penalty_by_id = dict(marked.values_list("pk", Cast("grade", FloatField())))
    penalties = np.array([penalty_by_id.get(pk) for pk in submission_ids[-1].tolist()], dtype=float)
    course = Course(indexed, len(reviewer_ids))
    return Inputs(list(loaded), course, submission_ids, reviewer_ids, penalties, withheld_ids)


def find_withheld_ids(assignment: Assignment) -> frozenset[int]:
    """The mostly declined submissions, except those whose reviews the assignment's published run used.

    Withholding those later would remove a published grade and move the others.
    """
    submission_ids = frozenset(find_mostly_declined_ids(assignment.course_id))
    packed_inputs = assignment.publications.order_by("-number").values_list("run__input__arrays", flat=True)
    if submission_ids and assignment.published_at and (packed := packed_inputs.first()):
        with np.load(io.BytesIO(packed)) as arrays:
            # Runs of release 0.1.0 withheld nothing, and have no such array.
            return submission_ids.intersection(arrays.get("withheld_ids", np.empty(0)).tolist())
    return submission_ids


def run_parameters(assignment: Assignment) -> dict[str, Any]:
    return {
        "top": exact(assignment.top),
        "reviews_due": assignment.reviews_due,
        "review_percent": assignment.review_percent,
        "rating_percent": assignment.rating_percent,
        "review_grade_method": assignment.review_grade_method,
        "shifts_to_staff": assignment.shifts_to_staff,
    }


def fingerprint(assignment: Assignment, *, stored: str = "") -> str:
    """Changes whenever something that could move one of the assignment's grades does.

    Returns `stored` if that is a digest of the same inputs. Runs store the digest, so its input must keep its `repr`.
    """
    read = assignments_so_far(assignment) if METHODS[assignment.method].uses_history else [assignment]
    extended = extended_students(assignment)
    student_ids = sorted(students_of(assignment.course_id).order_by().values_list("pk", flat=True))
    versions = assignment.submissions.aggregate(Count("pk"), Sum("current"))
    state = [
        assignment.method,
        run_parameters(assignment),
        assignment.only_authors_review,
        evidence_fingerprint(read),
        versions,
        student_ids,
        sorted(lowered_graded_dues(assignment, extended, student_ids).items()),
        assignment.team_members.aggregate(Count("pk"), Max("pk")),  # every move makes new rows
        sorted(extended.writing),
        late_penalties(assignment),
    ]
    # The review deadline alone changes this count. It is always 0 for data of version 0.1.0.
    if decline_count := count_declines_confirmed_at_close(assignment):
        state.append(decline_count)
    # PostgreSQL sums to a Decimal and SQLite to an int, and version 0.1.0 hashed whichever it got.
    for number_type in (Decimal, int):
        if versions["current__sum"] is not None:
            versions["current__sum"] = number_type(versions["current__sum"])
        if (digest := _digest(state)) == stored:
            break
    return digest


def evidence_fingerprint(assignments: Sequence[Assignment]) -> str:
    """Of the reviews, staff grades and practice that the assignments hold."""
    staff_grades = StaffGrade.objects.filter(submission__assignment__in=assignments).order_by("pk")
    staff_rows = staff_grades.values_list("pk", Cast("grade", FloatField()), "comment", "is_penalty")
    samples = Sample.objects.filter(assignment__in=assignments).annotate(Count("attempts")).order_by("pk")
    state = [
        [one.pk for one in assignments],
        Review.objects.filter(assignment__in=assignments).aggregate(Sum("revision", default=0)),
        list(samples.values_list("grade", "attempts__count")),
        # `is_penalty` is hashed only if true, which keeps the digests that release 0.1.0 stored valid.
        [row if row[-1] else row[:-1] for row in staff_rows],
    ]
    return _digest(state)


def _digest(state: object) -> str:
    return hashlib.sha256(repr(state).encode()).hexdigest()


def assignments_so_far(assignment: Assignment) -> list[Assignment]:
    in_order = list(Assignment.objects.filter(course=assignment.course_id).defer("instructions"))
    return [*in_order[: in_order.index(assignment)], assignment]


def filter_input_reviews(assignment: Assignment, withheld_ids: Collection[int]) -> QuerySet[Review]:
    """The reviews that the methods read."""
    return assignment.reviews.filter(state=Review.State.SUBMITTED).exclude(submission__in=withheld_ids)


def _round_load(assignment: Assignment, withheld_ids: Collection[int]) -> tuple[Round, Ints]:
    graded = filter_input_reviews(assignment, withheld_ids)
    rows = list(graded.values_list("submission", "reviewer", Cast("grade", FloatField()), "rank", "rating", "comment"))
    # Read second, so that every submission that a review refers to is there.
    staff_grade = Case(When(staff_grade__is_penalty=False, then=Cast("staff_grade__grade", FloatField())))
    work = list(assignment.submissions.order_by("pk").values_list("pk", staff_grade))
    return _round_of(assignment, rows, work)


def _practice_load(assignment: Assignment) -> tuple[Round, Ints]:
    """Practice is a round of its own in which staff graded everything, so every method with history learns from it."""
    attempts = Attempt.objects.filter(sample__assignment=assignment)
    tried = list(attempts.values_list("sample", "student", Cast("grade", FloatField()), "comment"))
    work = list(assignment.samples.values_list("pk", Cast("grade", FloatField())))
    kept = {sample for sample, _ in work}  # one may have been removed between the two queries
    rows = [(sample, student, grade, None, None, text) for sample, student, grade, text in tried if sample in kept]
    round_, sample_ids = _round_of(assignment, rows, work)
    return replace(round_, is_practice=True), sample_ids


def _round_of(assignment: Assignment, rows: Sequence[Any], work: Sequence[Any]) -> tuple[Round, Ints]:
    """The round has reviewers by their database ids."""
    submission, reviewer, grade, rank, rating, text = zip(*rows, strict=True) if rows else [()] * 6
    submission_ids = np.array([pk for pk, _ in work], dtype=np.int64)
    round_ = Round(
        bottom=0,
        top=float(assignment.top),
        staff=np.array([given for _, given in work], dtype=float),
        submission=np.searchsorted(submission_ids, np.array(submission, dtype=np.int64)),
        reviewer=np.array(reviewer, dtype=np.int64),
        grade=np.array(grade, dtype=float),
        text=text,
        rank=np.array(rank, dtype=float),
        rating=np.array(rating, dtype=float),
    )
    return round_, submission_ids
