"""Keeping the outbox in step with what students have been shown. Only a publication or an appeal fills it."""

from datetime import datetime

from django.db import transaction
from django.db.models import Exists, F, Max, OuterRef, QuerySet
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.common.numbers import rounded
from fairmark.courses.audit import audit
from fairmark.courses.policy import Seat
from fairmark.courses.services.assignment import assignment_lock
from fairmark.grading.exports import rescale_grades
from fairmark.grading.models import Grade
from fairmark.grading.selectors import latest_publication
from fairmark.lti.columns import may_make_columns
from fairmark.lti.models import Link, Placement, Score


def placements_behind() -> QuerySet[Placement]:
    news = Grade.objects.filter(publication__assignment=OuterRef("assignment"), pk__gt=OuterRef("last_grade_id"))
    return Placement.objects.filter(Exists(news), assignment__published_at__isnull=False)


@transaction.atomic
def scores_plan(placement: Placement, *, now: datetime) -> None:
    assignment_lock(placement.assignment)
    publication = latest_publication(placement.assignment)
    all_grades = Grade.objects.filter(publication__assignment=placement.assignment)
    last_grade_id = all_grades.aggregate(last=Max("pk"))["last"]
    if not publication or not Placement.objects.filter(pk=placement.pk).update(last_grade_id=last_grade_id or 0):
        return
    current = publication.current_grades().filter(student__erased_at=None)
    current = current.only("publication", "student", "status", "final_grade", "curved_grade")
    grades = {grade.student_id: grade for grade in rescale_grades(current, publication)}
    scores = {score.student_id: score for score in placement.scores.select_for_update()}
    changed = []
    for student_id in sorted(grades.keys() | scores.keys()):
        grade, old = grades.get(student_id), scores.get(student_id)
        given = rounded(grade.final_grade) if grade else None
        is_excused = grade is not None and grade.status == Grade.Status.EXCUSED
        if old and (old.given, old.maximum, old.is_excused) == (given, publication.top, is_excused):
            continue
        has_news = given is not None or (old and old.stamped_at and old.given is not None)
        changed.append(
            Score(
                placement=placement,
                student_id=student_id,
                given=given,
                maximum=publication.top,
                is_excused=is_excused,
                revision=old.revision + 1 if old else 0,
                # A grade is taken back once. Doing so again would wipe what the instructor has since entered there.
                state=Score.State.QUEUED if has_news else _still_blank(old),
                error="" if has_news or not old or old.given is not None else old.error,
                due_at=now,
            )
        )
    Score.objects.bulk_create(
        changed,
        update_conflicts=True,
        unique_fields=["placement", "student"],
        update_fields=["given", "maximum", "is_excused", "revision", "state", "attempts", "error", "due_at"],
    )


def scores_queue_again(scores: QuerySet[Score], *, now: datetime) -> int:
    settled_blanks = scores.filter(given=None, state__in=[Score.State.SENT, Score.State.NOTHING])
    return scores.exclude(pk__in=settled_blanks).update(
        state=Score.State.QUEUED, revision=F("revision") + 1, attempts=0, error="", due_at=now
    )


@transaction.atomic
def scores_retry(seat: Seat, *, everyone: bool, now: datetime) -> int:
    scores = Score.objects.filter(placement__assignment=seat.assignment)
    count = scores_queue_again(scores if everyone else scores.exclude(error=""), now=now)
    if count and everyone:
        audit(seat, _("Asked for all grades to be sent to the LMS again."))
    elif count:
        audit(seat, _("Asked for the unsent grades to be sent to the LMS again."))
    return count


@transaction.atomic
def column_request(seat: Seat, link: Link, *, now: datetime) -> None:
    """For an assignment that has no link of its own in the LMS."""
    if not may_make_columns(link):
        raise Refused(
            _("%(lms)s does not let Fairmark add columns. Add the assignment there instead.") % {"lms": link.platform}
        )
    placement = link.placement_for(seat.assignment)
    if Placement.objects.filter(pk=placement.pk, makes_column=False, column_url="").update(makes_column=True):
        scores_queue_again(placement.scores.all(), now=now)
        audit(seat, _("Asked for the published grades to go to a new column in the LMS."))


def _still_blank(old: Score | None) -> str:
    return old.state if old and old.given is None else Score.State.NOTHING
