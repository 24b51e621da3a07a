"""Grading a class while some of it has more time."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

from django.db.models import Exists, OuterRef
from django.utils import timezone

from fairmark.courses.models import Assignment
from fairmark.courses.selectors import still_writing, students_of
from fairmark.grading.models import Grade, Result
from fairmark.reviews.dues import lowered_dues
from fairmark.reviews.duty import Duty, duties
from fairmark.submissions.models import PendingSubmission


@dataclass(frozen=True)
class Extended:
    writing: frozenset[int] = frozenset()  # students whose work has no grade yet, as it can still change
    reviewing: frozenset[int] = frozenset()  # those whose reviewing a publication would cut short
    uploading: frozenset[int] = frozenset()  # the subset of `writing` from `find_uploading_students`

    @property
    def open_extension_count(self) -> int:
        """The number of students who can submit after a publication."""
        return len(self.writing - self.uploading)


def find_uploading_students(assignment: Assignment, now: datetime) -> frozenset[int]:
    """The authors of active pending submissions, except where an extension lasts until `expires_at`.

    A publication cannot affect those, and waiting for them would let a student delay it throughout their extension.
    """
    extension = assignment.extensions.filter(
        student=OuterRef("student"), submissions_close_at__gte=OuterRef("expires_at")
    )
    unfinished = assignment.pending_submissions.filter(
        ~Exists(extension), state=PendingSubmission.State.PENDING, student__dropped_at=None
    )
    active = [pending for pending in unfinished.defer("text", "files") if pending.is_active(now)]
    if not active:
        return frozenset()
    members = assignment.team_members.filter(team__in=[pending.team_id for pending in active], student__dropped_at=None)
    return frozenset([*(pending.student_id for pending in active), *members.values_list("student", flat=True)])


def extended_students(assignment: Assignment) -> Extended:
    now = timezone.now()
    uploading = find_uploading_students(assignment, now)
    if not assignment.has_extensions:
        return Extended(writing=uploading, uploading=uploading)
    later = assignment.extensions.filter(reviews_close_at__gt=max(now, assignment.reviews_close_at))
    reviewing = () if assignment.published_at else later.values_list("student", flat=True)
    return Extended(uploading.union(still_writing(assignment, now)), frozenset(reviewing), uploading)


def graded_duties(assignment: Assignment, extended: Extended) -> dict[int, Duty]:
    """The class's. The first publication ends all reviewing: those whom it cuts short owe no more, then or later."""
    student_ids = list(students_of(assignment.course_id).values_list("pk", flat=True))
    return _cut_short(duties(assignment, student_ids), extended, _dues_as_published(assignment))


def lowered_graded_dues(assignment: Assignment, extended: Extended, student_ids: Collection[int]) -> dict[int, int]:
    """Those in `graded_duties` that are fewer than the assignment asks, found without counting everyone's reviews."""
    as_published = _dues_as_published(assignment)
    possible = {*lowered_dues(assignment, student_ids), *extended.reviewing, *as_published}.intersection(student_ids)
    owed = _cut_short(duties(assignment, possible), extended, as_published)
    return {student: duty.due for student, duty in owed.items() if duty.due < assignment.reviews_due}


def get_students_with_published_credit(assignment: Assignment) -> set[int]:
    """Students who were published a review grade with no reviews due, as version 0.1.0 did. Later runs keep it."""
    if not assignment.published_at:
        return set()
    grades = Grade.objects.filter(publication__assignment=assignment, final_grade__isnull=False)
    return set(grades.filter(result__reviews_due=0, result__review_grade__gt=0).values_list("student", flat=True))


def _dues_as_published(assignment: Assignment) -> dict[int, int]:
    """Where the first publication had fewer than the assignment asked then, and asks now."""
    if not assignment.published_at:
        return {}
    first = assignment.publications.order_by("number").values_list("run", "run__parameters").first()
    if first is None:
        return {}
    run_id, parameters = first
    required_count = min(assignment.reviews_due, parameters.get("reviews_due", assignment.reviews_due))
    lowered = Result.objects.filter(run=run_id, reviews_due__lt=required_count)
    return dict(lowered.values_list("student", "reviews_due"))


def _cut_short(owed: dict[int, Duty], extended: Extended, as_published: dict[int, int]) -> dict[int, Duty]:
    limits = {student: owed[student].done for student in extended.reviewing & owed.keys()} | as_published
    return owed | {
        student: replace(owed[student], due=min(owed[student].due, limits[student]))
        for student in limits.keys() & owed.keys()
    }
