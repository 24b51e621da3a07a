"""How many reviews each student owes: nobody more than they have been given, or could have been."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from django.db.models import Count, Max, OuterRef, Q
from django.utils import timezone

from fairmark.courses.models import Assignment, Enrolment, Role, Team
from fairmark.courses.models.assignment import DuesAtClose
from fairmark.reviews.eligibility import reviewable_by, settled_pool
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import RowCount


def own_reviews_due(student: Enrolment, assignment: Assignment, *, done: int, within_reach: int) -> int:
    """`within_reach` is what they have been given, and what is left for them."""
    asked = assignment.reviews_due
    if done < asked and _has_closed(assignment):
        return max(done, lowered_dues(assignment, [student.pk]).get(student.pk, asked))
    return min(within_reach, asked)


def lowered_dues(assignment: Assignment, student_ids: Collection[int]) -> dict[int, int]:
    """For those of the students who owe fewer than the assignment asks."""
    noted = DuesAtClose.objects.filter(assignment=assignment, closed_at=assignment.reviews_close_at)
    if not (_has_closed(assignment) and (at_close := noted.first())):
        return _within_reach(assignment, student_ids)
    lowered = {int(pk): due for pk, due in at_close.lowered.items()}
    dues = {pk: lowered[pk] for pk in lowered.keys() & student_ids}
    if assignment.has_extensions and not assignment.published_at:
        later = assignment.extensions.filter(reviews_close_at__gt=assignment.reviews_close_at, student__in=student_ids)
        for pk, due in _within_reach(assignment, list(later.values_list("student", flat=True))).items():
            dues[pk] = min(due, dues.get(pk, due))
    return {pk: due for pk, due in dues.items() if due < assignment.reviews_due}


def dues_note(assignments: Iterable[Assignment]) -> None:
    """Where reviewing has closed, keep what each student owed. Call it before changing who may review what."""
    for assignment in filter(_has_closed, assignments):
        students = Enrolment.objects.filter(course=assignment.course_id, role=Role.STUDENT).values_list("pk", flat=True)
        noted = DuesAtClose.objects.filter(assignment=assignment, closed_at=assignment.reviews_close_at).first()
        # Entries at or above `reviews_due` are kept, since they apply again if a lowered `reviews_due` is restored.
        lowered = {int(pk): due for pk, due in noted.lowered.items()} if noted else {}
        values = {
            "closed_at": assignment.reviews_close_at,
            "lowered": lowered | lowered_dues(assignment, list(students)),
        }
        DuesAtClose.objects.update_or_create(assignment=assignment, defaults=values)


def _within_reach(assignment: Assignment, student_ids: Collection[int]) -> dict[int, int]:
    """What they have been given and what is left for them, where that is less than the assignment asks."""
    asked = assignment.reviews_due
    if assignment.reviews_within_section:
        student_ids = _in_small_sections(assignment, student_ids)
    elif not student_ids or _has_plenty_for_all(assignment):
        return {}
    handed = assignment.reviews.filter(reviewer=OuterRef(OuterRef("pk"))).values("submission")
    left = reviewable_by(None, assignment, _as_of(assignment)).exclude(pk__in=handed).values("pk")[:asked]
    given = assignment.reviews.filter(
        Q(state=Review.State.OPEN) | Q(finished_at__isnull=False), reviewer=OuterRef("pk")
    )
    students = Enrolment.objects.filter(pk__in=student_ids).annotate(due=RowCount(given.values("pk")) + RowCount(left))
    return dict(students.filter(due__lt=asked).values_list("pk", "due"))


def _has_plenty_for_all(assignment: Assignment) -> bool:
    """Even for one who had the most of all that keeps a student from work. It saves searching the pool for each."""
    bars = Enrolment.barred.through.objects.filter(from_enrolment__course=assignment.course_id)
    moves = Team.former_students.through.objects.filter(team__assignment=assignment)
    withdrawn = assignment.reviews.filter(state=Review.State.WITHDRAWN)
    causes = bars.values("from_enrolment"), moves.values("enrolment"), withdrawn.values("reviewer")
    kept_from = 1 + sum(rows.annotate(n=Count("*")).aggregate(most=Max("n", default=0))["most"] for rows in causes)
    return settled_pool(assignment, _as_of(assignment))[kept_from + assignment.reviews_due - 1 :].exists()


def _in_small_sections(assignment: Assignment, student_ids: Collection[int]) -> list[int]:
    """Those whose section may hold too little. Searching the class for every student's section takes seconds."""
    pool = settled_pool(assignment, _as_of(assignment))
    authors = assignment.team_members.filter(team__in=pool.values("team"), student__dropped_at=None)
    work_in = dict(authors.values_list("student__section").annotate(Count("team", distinct=True)))
    withdrawn = assignment.reviews.filter(reviewer=OuterRef("pk"), state=Review.State.WITHDRAWN).values("pk")
    # At most: their own, and one for each bar, former team and withdrawn review.
    kept_from = 1 + Count("barred", distinct=True) + Count("former_teams", distinct=True) + RowCount(withdrawn)
    students = Enrolment.objects.filter(pk__in=student_ids).values_list("pk", "section").annotate(kept_from=kept_from)
    return [pk for pk, section, kept in students if work_in.get(section, 0) - kept < assignment.reviews_due]


def _as_of(assignment: Assignment) -> datetime:
    """Nobody owes a review of work whose extension outlasts the class's reviewing."""
    return min(timezone.now(), assignment.reviews_close_at - timedelta(microseconds=1))


def _has_closed(assignment: Assignment) -> bool:
    return timezone.now() >= assignment.reviews_close_at
