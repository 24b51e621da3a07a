from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.common.query_cache import cached_lookup, cached_select
from fairmark.courses.models import Assignment, Enrolment, TeamMember
from fairmark.courses.policy import Seat, in_sight
from fairmark.courses.schedule import Phase
from fairmark.courses.selectors import still_writing
from fairmark.submissions.models import DraftUpload, File, PendingSubmission, Submission, Version


def own_submissions(seat: Seat) -> QuerySet[Submission]:
    """The student's own work for the assignment: one row or none."""
    return Submission.objects.filter(team__members__assignment=seat.assignment, team__members__student=seat.member)


def own_work(seat: Seat) -> Submission | None:
    return next(iter(_own_work(seat)), None)


def own_version(seat: Seat) -> Version | None:
    submission = own_work(seat)
    return submission.current if submission else None


def has_work(seat: Seat) -> bool:
    return bool(_own_work_id(seat))


def get_team_id(seat: Seat) -> int | None:
    return _filter_team_ids(seat).first()


def get_submitted_files(seat: Seat) -> QuerySet[File]:
    """The files of every version of the student's own submission."""
    return File.objects.filter(version__submission__in=own_submissions(seat))


def get_draft_uploads(seat: Seat) -> QuerySet[DraftUpload]:
    return DraftUpload.objects.filter(student=seat.member, assignment=seat.assignment)


def get_pending(seat: Seat) -> PendingSubmission | None:
    """The student's latest pending submission, in any state."""
    return next(iter(_get_own_pending(seat)), None)


@cached_lookup
def _get_own_pending(seat: Seat) -> QuerySet[PendingSubmission]:
    return PendingSubmission.objects.filter(student=seat.member, assignment=seat.assignment)


def get_active_pending(seat: Seat, now: datetime) -> PendingSubmission | None:
    return _filter_active_pending(seat.assignment, now).filter(student=seat.member).first()


def get_team_pending(seat: Seat, now: datetime) -> QuerySet[PendingSubmission]:
    """The active pending submissions of the student and their team-mates."""
    is_own = Q(student=seat.member) | Q(team__in=_filter_team_ids(seat))
    return _filter_active_pending(seat.assignment, now).filter(is_own)


@cached_select
def _get_team_pending_ids(seat: Seat, now: datetime) -> QuerySet[PendingSubmission, tuple[int]]:
    return get_team_pending(seat, now).values_list("pk")


def _filter_active_pending(assignment: Assignment, now: datetime) -> QuerySet[PendingSubmission]:
    return PendingSubmission.objects.filter(
        state=PendingSubmission.State.PENDING, assignment=assignment, expires_at__gt=now
    )


def _filter_team_ids(seat: Seat) -> QuerySet[TeamMember, int]:
    return TeamMember.objects.filter(student=seat.member, assignment=seat.assignment).values_list("team", flat=True)


def work_in_sight(seat: Seat, through: str = "") -> Q:
    """Matches the submissions that a member of staff may see, or rows that reach one `through` a relation."""
    if not seat.member.only_sections:
        return Q()
    authors = TeamMember.objects.filter(in_sight(seat.member, "student__"), assignment=seat.assignment)
    return Q((f"{through}team__in", authors.values("team")))


def submissions_in_sight(seat: Seat) -> QuerySet[Submission]:
    return seat.assignment.submissions.filter(work_in_sight(seat))


def is_settled(assignment: Assignment, now: datetime) -> Q:
    """Matches the submissions that neither a pending submission nor an extension can still replace."""
    has_no_pending = ~Q(team__in=_filter_active_pending(assignment, now).exclude(team=None).values("team"))
    if not assignment.has_extensions:
        return has_no_pending
    writing = still_writing(assignment, now).filter(student=OuterRef("student"))
    return has_no_pending & Q(~Exists(TeamMember.objects.filter(Exists(writing), team=OuterRef("team"))))


def has_seen_other_work(seat: Seat) -> bool:
    """Whether the student or a team-mate has begun reviewing. Granting an extension forgives what came before it."""
    team = TeamMember.objects.filter(student=seat.member, assignment=seat.assignment).values("team")
    authors = TeamMember.objects.filter(team__in=team).values("student")
    student = Enrolment.objects.filter(pk=seat.member.pk).values("pk")
    has_reviewed = Q(reviews__assignment=seat.assignment)
    if seat.extension and seat.extension.submissions_close_at:
        has_reviewed &= Q(reviews__assigned_at__gt=seat.extension.granted_at)
    return Enrolment.objects.filter(has_reviewed, pk__in=student.union(authors)).exists()


def has_seen_answers(seat: Seat) -> bool:
    """Whether a team member could read the model answer or samples before a team change, with no extension since."""
    members = TeamMember.objects.filter(team__in=_filter_team_ids(seat), answers_seen_at__isnull=False)
    if seat.extension and seat.extension.submissions_close_at:
        members = members.filter(answers_seen_at__gt=seat.extension.granted_at)
    return members.exists()


def may_hand_in_late(seat: Seat, now: datetime) -> bool:
    """Once only, and never in place of work that came in time: late work goes to reviewers at once."""
    if not seat.schedule.is_in_late_window(now):
        return False
    return not (has_work(seat) or has_seen_other_work(seat) or has_seen_answers(seat))


def work_is_final(seat: Seat, now: datetime) -> bool:
    """Only then may a student see a model answer, a sample or a classmate's work."""
    if seat.phase(now) in (Phase.UPCOMING, Phase.SUBMITTING) or may_hand_in_late(seat, now):
        return False
    return not _get_team_pending_ids(seat, now)


def why_not_a_reviewer(seat: Seat, now: datetime) -> str | None:
    """What keeps a student from starting to review, if anything does."""
    if _get_team_pending_ids(seat, now):
        return _("Your files are still uploading. Reviewing opens for you when they have arrived, or you stop sending.")
    if may_hand_in_late(seat, now):
        return _("You can still hand in late. Reviewing opens for you when you have, or when that time is up.")
    if seat.assignment.only_authors_review and not has_work(seat):
        return _("In this assignment, only those who handed in work can review.")
    return None


def require_may_start_reviewing(seat: Seat, now: datetime) -> None:
    if reason := why_not_a_reviewer(seat, now):
        raise Refused(reason)


@cached_lookup
def _own_work(seat: Seat) -> QuerySet[Submission]:
    return own_submissions(seat).select_related("current")


@cached_lookup
def _own_work_id(seat: Seat) -> QuerySet[Submission, tuple[int]]:
    return own_submissions(seat).values_list("pk")
