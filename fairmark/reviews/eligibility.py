"""Which work a student may be given."""

from datetime import datetime

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from fairmark.common.query_cache import cached_select
from fairmark.courses.models import Assignment, Enrolment, Team, TeamMember
from fairmark.courses.sections import keys_near, share_a_section
from fairmark.reviews.models import Review
from fairmark.submissions.models import Submission
from fairmark.submissions.selectors import is_settled

SMALL_SECTION = 250  # students: for up to this many, looking up their work beats searching the class's for it

type SectionKeys = tuple[str, ...]


def settled_pool(assignment: Assignment, now: datetime) -> QuerySet[Submission]:
    return Submission.objects.filter(_is_on_offer(assignment, now), assignment=assignment)


def reviewable_by(student: Enrolment | None, assignment: Assignment, now: datetime) -> QuerySet[Submission]:
    """Work in the pool that can no longer change, and that neither they nor a barred classmate had a part in.

    With no student, it is a subquery for each row of a query on enrolments.
    """
    return _fit_for(student, assignment, settled_pool(assignment, now))


def small_section_keys(student: Enrolment, assignment: Assignment) -> SectionKeys:
    """Where `candidates` should look, if reviews keep to a section that is small. Otherwise none."""
    if not assignment.reviews_within_section:
        return ()
    keys = keys_near(student.section)
    return () if _near(assignment, keys)[SMALL_SECTION:].exists() else keys


def candidates(student: Enrolment, assignment: Assignment, now: datetime, keys: SectionKeys) -> QuerySet[Submission]:
    """Work that the student may review, and has not been given before. The keys only make it quicker to find."""
    pool = _pool_near(assignment, now, keys) if keys else settled_pool(assignment, now)
    given = Review.objects.filter(assignment=assignment, reviewer=student).values("submission")
    return _fit_for(student, assignment, pool).exclude(pk__in=given)


def candidate_count(student: Enrolment, assignment: Assignment, now: datetime, *, most: int) -> int:
    return len(_some_candidates(student, assignment, now, small_section_keys(student, assignment), most=most))


def _is_on_offer(assignment: Assignment, now: datetime) -> Q:
    return is_settled(assignment, now) & Q(in_pool=True)


def _pool_near(assignment: Assignment, now: datetime, keys: SectionKeys) -> QuerySet[Submission]:
    # Only the innermost query names the assignment, or SQLite would start from all of its work.
    team = TeamMember.objects.filter(student=OuterRef("pk"), assignment=assignment).values("team")
    teams = _near(assignment, keys).values(team=Subquery(team))
    return Submission.objects.filter(_is_on_offer(assignment, now), team__in=teams)


def _near(assignment: Assignment, keys: SectionKeys) -> QuerySet[Enrolment]:
    return Enrolment.objects.filter(course=assignment.course_id, section_key__in=keys)


@cached_select
def _some_candidates(
    student: Enrolment, assignment: Assignment, now: datetime, keys: SectionKeys, *, most: int
) -> QuerySet[Submission, tuple[int]]:
    return candidates(student, assignment, now, keys).values_list("pk")[:most]


def _fit_for(student: Enrolment | None, assignment: Assignment, pool: QuerySet[Submission]) -> QuerySet[Submission]:
    def them(depth: int) -> int | OuterRef:
        return _outer("pk", depth) if student is None else student.pk

    members = TeamMember.objects.filter(assignment=assignment)
    barred = Enrolment.barred.through.objects.filter(from_enrolment=them(3)).values("to_enrolment")
    once_in = Team.former_students.through.objects.filter(enrolment=them(2)).values("team")
    work = (
        pool.exclude(team__in=members.filter(student=them(2)).values("team"))
        .exclude(team__in=once_in)
        .exclude(team__in=members.filter(student__in=barred).values("team"))
    )
    if assignment.reviews_within_section:
        authors = TeamMember.objects.filter(team=OuterRef("team"), student__dropped_at=None)
        section = Subquery(Enrolment.objects.filter(pk=them(3)).values("section"))
        work = work.filter(Exists(authors.filter(share_a_section(F("student__section"), section))))
    return work


def _outer(field: str, depth: int) -> OuterRef:
    return OuterRef(field if depth == 1 else _outer(field, depth - 1))
