"""Personal deadlines. A later one for the work is the whole team's, since they hand in together."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid, Refused
from fairmark.common.times import deadline
from fairmark.courses.audit import audit
from fairmark.courses.models import Assignment, Enrolment, Extension, Team
from fairmark.courses.policy import Seat
from fairmark.courses.services.assignment import assignment_lock
from fairmark.grading.models import Grade
from fairmark.reviews.dues import dues_note
from fairmark.submissions.selectors import own_submissions
from fairmark.workflows.cautions import extension_cautions


@transaction.atomic
def extension_grant(
    seat: Seat,
    student: Enrolment,
    *,
    submissions_close_at: datetime | None,
    reviews_close_at: datetime | None,
    now: datetime,
) -> list[str]:
    """A review deadline is this student's alone. Return what the instructor should know."""
    assignment, work_by, reviews_by = seat.assignment, submissions_close_at, reviews_close_at
    assignment_lock(assignment)
    _require_later(assignment, work_by, reviews_by)
    theirs = Seat(assignment, student, assignment.extensions.filter(student=student).first())
    if assignment.published_at and not work_by:
        raise Refused(_("Grades are published, so reviewing has ended for everyone."))
    if work_by and work_by > now and _has_published_work(theirs):
        raise Refused(
            _("%(name)s has a published grade for their work, so it can no longer be replaced.") % {"name": student}
        )
    dues_note([assignment])
    team = _team_mates(assignment, student)
    cautions = extension_cautions(theirs, team, work_by, now) if work_by and work_by > now else []
    if work_by:
        for member in team:
            _work_extend(assignment, member, work_by, granted_at=now)
    else:
        _work_extension_end(assignment, team)
    own = _extension_of(assignment, student)
    if work_by and own.personal_reviews_close_at:
        own.reviews_close_at = _usual_review_deadline(assignment, work_by)
    own.personal_reviews_close_at, own.reviews_close_at = reviews_by, reviews_by or own.reviews_close_at
    own.save()
    Assignment.objects.filter(pk=assignment.pk).update(has_extensions=True)
    audit(seat, _describe(own, seat.course.time_zone))
    return cautions


@transaction.atomic
def extension_remove(seat: Seat, student: Enrolment) -> None:
    """Work that was handed in under it stays on time."""
    assignment = seat.assignment
    assignment_lock(assignment)
    dues_note([assignment])
    if assignment.extensions.filter(student=student).delete()[0]:
        _work_extension_end(assignment, _team_mates(assignment, student))
        audit(seat, _("Took back the extension of %(name)s.") % {"name": student})


@transaction.atomic
def extension_finish(seat: Seat, *, now: datetime) -> None:
    """A student gives up the rest of their time, so that their work can be reviewed and they can review."""
    assignment = seat.assignment
    assignment_lock(assignment)
    if not own_submissions(seat).exists():
        raise Refused(_("Hand in your work first."))
    if now < assignment.submissions_close_at:
        raise Refused(_("Reviewing has not started, so there is no need to make your work final yet."))
    running = assignment.extensions.filter(submissions_close_at__gt=now)
    if running.filter(student__in=_team_mates(assignment, seat.member)).update(submissions_close_at=now):
        audit(seat, _("Made their work final, which ended its extension."))


def extensions_share(team: Team) -> None:
    """After a change of members: all get the latest deadline for the work that any of them has.

    A running extension is granted anew, so that a new member's earlier reviews do not stop the team from submitting.
    """
    held = Extension.objects.filter(assignment=team.assignment_id, student__memberships__team=team)
    latest = held.exclude(submissions_close_at=None).order_by("submissions_close_at").last()
    if latest and latest.submissions_close_at:
        now = timezone.now()
        granted_at = now if now < latest.submissions_close_at else latest.granted_at
        for member in team.students.all():
            _work_extend(team.assignment, member, latest.submissions_close_at, granted_at=granted_at)


@transaction.atomic
def penalty_waive(seat: Seat, student: Enrolment, *, waived: bool) -> None:
    assignment_lock(seat.assignment)
    late = own_submissions(Seat(seat.assignment, student)).filter(current__is_late=True).first()
    if late is None:
        raise Refused(_("%(name)s has no late work.") % {"name": student})
    if Team.objects.filter(pk=late.team_id).exclude(is_penalty_waived=waived).update(is_penalty_waived=waived):
        done = _("Waived the late penalty of %(names)s.") if waived else _("Restored the late penalty of %(names)s.")
        audit(seat, done % {"names": late.authors})


def _describe(extension: Extension, zone: str) -> str:
    details = {"name": extension.student, "reviews": deadline(extension.reviews_close_at, zone)}
    if extension.submissions_close_at is None:
        return _("Gave %(name)s an extension: reviews by %(reviews)s.") % details
    details["work"] = deadline(extension.submissions_close_at, zone)
    return _("Gave %(name)s an extension: work by %(work)s, reviews by %(reviews)s.") % details


def _require_later(assignment: Assignment, work_by: datetime | None, reviews_by: datetime | None) -> None:
    if not (work_by or reviews_by):
        raise Invalid(_("Enter a later deadline for the work, for the reviews, or for both."))
    if work_by and work_by <= assignment.submissions_close_at:
        raise Invalid(_("That is no later than the class's deadline."), field="submissions_close_at")
    if work_by and reviews_by and reviews_by <= work_by:
        raise Invalid(_("Reviews must be due after the work."), field="reviews_close_at")
    if not work_by and reviews_by and reviews_by <= assignment.reviews_close_at:
        raise Invalid(_("That is no later than the class's deadline."), field="reviews_close_at")


def _usual_review_deadline(assignment: Assignment, work_by: datetime) -> datetime:
    """It leaves as long to review as the class has."""
    return assignment.reviews_close_at + max(work_by - assignment.schedule.submissions_due_at, timedelta(0))


def _work_extend(assignment: Assignment, student: Enrolment, work_by: datetime, *, granted_at: datetime) -> None:
    own, usual = _extension_of(assignment, student), _usual_review_deadline(assignment, work_by)
    # The form shows whole minutes. Saving it again must not cut the reviewing of those who finished early.
    if not (own.submissions_close_at and timedelta(0) <= work_by - own.submissions_close_at < timedelta(minutes=1)):
        own.reviews_close_at = max(usual, own.personal_reviews_close_at or usual)
    own.submissions_close_at, own.granted_at = work_by, granted_at
    own.reviews_close_at = max(own.reviews_close_at, work_by)
    own.save()


def _work_extension_end(assignment: Assignment, team: list[Enrolment]) -> None:
    """Each member keeps any review deadline that was given to them alone."""
    shared = assignment.extensions.filter(student__in=team).exclude(submissions_close_at=None)
    shared.filter(personal_reviews_close_at=None).delete()
    shared.update(submissions_close_at=None, reviews_close_at=F("personal_reviews_close_at"))


def _extension_of(assignment: Assignment, student: Enrolment) -> Extension:
    return assignment.extensions.filter(student=student).first() or Extension(assignment=assignment, student=student)


def _team_mates(assignment: Assignment, student: Enrolment) -> list[Enrolment]:
    """With the student."""
    team = student.memberships.filter(assignment=assignment).values("team")
    return list(Enrolment.objects.filter(memberships__team__in=team)) or [student]


def _has_published_work(seat: Seat) -> bool:
    """By the work and not the student, who may have been out of the course when their team was graded."""
    grades = Grade.objects.filter(publication__assignment=seat.assignment, result__submission__in=own_submissions(seat))
    return grades.filter(Q(result__consensus__isnull=False) | Q(is_regraded=True)).exists()
