"""The instructor shapes the curve."""

from decimal import Decimal

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid, Refused
from fairmark.common.numbers import exact, on_scale, rounded, stored
from fairmark.courses.audit import audit
from fairmark.courses.models import Assignment, Enrolment
from fairmark.courses.policy import Seat
from fairmark.courses.services.assignment import assignment_lock
from fairmark.grading.curve import Curve, Point
from fairmark.grading.letters import Threshold, read_thresholds, thresholds_written
from fairmark.grading.models import Anchor, FinalScale, Letter, Regrade, Result, Ruling, Run


def final_top(assignment: Assignment) -> Decimal:
    scale = FinalScale.objects.filter(assignment=assignment).first()
    return scale.top if scale else assignment.top


def curve_of(assignment: Assignment) -> Curve:
    anchors = [Point(anchor.crowd_grade, anchor.final_grade) for anchor in assignment.anchors.all()]
    return Curve.through(anchors, crowd_top=assignment.top, top=final_top(assignment))


def drifted_anchors(run: Run) -> list[Anchor]:
    """Anchors whose student has another crowd-grade by now, and so no longer the final grade that was typed."""
    still_there = run.results.filter(student=OuterRef("student"), crowd_grade=OuterRef("crowd_grade"))
    still_there = still_there.filter(submission__regrade=None)
    return list(run.assignment.anchors.filter(~Exists(still_there), student__isnull=False).select_related("student"))


def thresholds_of(assignment: Assignment) -> list[Threshold]:
    return [Threshold(letter.least, letter.label) for letter in assignment.letters.all()]


@transaction.atomic
def letters_set(seat: Seat, *, written: str) -> None:
    assignment = seat.assignment
    assignment_lock(assignment)
    thresholds = read_thresholds(written, final_top(assignment))
    assignment.letters.all().delete()
    Letter.objects.bulk_create(Letter(assignment=assignment, least=least, label=label) for least, label in thresholds)
    if thresholds:
        audit(seat, _("Set the letter grades to %(letters)s.") % {"letters": thresholds_written(thresholds)})
    else:
        audit(seat, _("Removed the letter grades."))


@transaction.atomic
def anchor_set(seat: Seat, *, crowd_grade: Decimal, final_grade: Decimal, student: Enrolment | None = None) -> None:
    """Make the curve pass through a point, in place of any anchor at that crowd-grade or from that student."""
    assignment = seat.assignment
    assignment_lock(assignment)
    crowd = on_scale(crowd_grade, assignment.top, field="crowd_grade")
    final = on_scale(final_grade, final_top(assignment), field="final_grade")
    assignment.anchors.filter(Q(crowd_grade=crowd) | Q(student=student, student__isnull=False)).delete()
    for other in assignment.anchors.all():
        _require_order(Point(crowd, final), other)
    Anchor.objects.create(assignment=assignment, crowd_grade=crowd, final_grade=final, student=student)
    if student:
        entry = _("Anchored the curve at %(crowd)s → %(final)s, from %(student)s.")
    else:
        entry = _("Anchored the curve at %(crowd)s → %(final)s.")
    audit(seat, entry % {"crowd": rounded(crowd), "final": exact(final), "student": student})


def _require_order(new: Point, other: Anchor) -> None:
    if other.crowd_grade < new.crowd and other.final_grade > new.final:
        cause = _(
            "That would reverse the order. A lower crowd-grade, %(crowd)s, is anchored at %(final)s, "
            "so this one can be %(final)s at least."
        )
    elif other.crowd_grade > new.crowd and other.final_grade < new.final:
        cause = _(
            "That would reverse the order. A higher crowd-grade, %(crowd)s, is anchored at %(final)s, "
            "so this one can be %(final)s at most."
        )
    else:
        return
    raise Invalid(cause % _as_shown(other), field="final_grade")


def _as_shown(anchor: Anchor) -> dict[str, Decimal]:
    return {"crowd": rounded(anchor.crowd_grade), "final": rounded(anchor.final_grade)}


def student_anchor_set(seat: Seat, result: Result, *, final_grade: Decimal | None) -> None:
    """Give a student a final grade that the curve follows, or with None take their anchor away."""
    if final_grade is None:
        for anchor in seat.assignment.anchors.filter(student=result.student_id):
            anchor_remove(seat, anchor)
    elif result.crowd_grade is None:
        raise Refused(_("%(student)s has no crowd-grade, and so no place on the curve.") % {"student": result.student})
    else:
        _require_student_on_curve(seat.assignment, result)
        anchor_set(seat, crowd_grade=result.crowd_grade, final_grade=final_grade, student=result.student)


def _require_student_on_curve(assignment: Assignment, result: Result) -> None:
    """An anchor at `result.crowd_grade` would move classmates' grades without setting this student's."""
    if assignment.rulings.filter(student=result.student_id).exclude(kind=Ruling.Kind.ZERO).exists():
        message = _(
            "%(student)s is excused or has an override, so the curve does not set their grade. Change that first."
        )
    elif Regrade.objects.filter(submission=result.submission_id).exists():
        message = _("%(student)s has a grade from an appeal. Use “Add an anchor” with their crowd-grade instead.")
    else:
        return
    raise Refused(message % {"student": result.student})


@transaction.atomic
def anchor_remove(seat: Seat, anchor: Anchor) -> None:
    assignment_lock(seat.assignment)
    anchor.delete()
    audit(seat, _("Removed the anchor %(crowd)s → %(final)s.") % _as_shown(anchor))


@transaction.atomic
def final_scale_set(seat: Seat, *, top: Decimal) -> None:
    """Anchors, letters and overrides keep their share of the top: 9 of 10 must not turn into 9 of 100."""
    assignment = seat.assignment
    assignment_lock(assignment)
    was, top = final_top(assignment), stored(top)
    if top == was:
        return
    FinalScale.objects.update_or_create(assignment=assignment, defaults={"top": top})
    for anchor in assignment.anchors.all():
        anchor.final_grade = stored(anchor.final_grade * top / was)
        anchor.save()
    for letter in assignment.letters.all():
        letter.least = rounded(letter.least * top / was)
        letter.save()
    overrides = assignment.rulings.values_list("pk", "grade")
    scaled = [Ruling(pk=pk, grade=stored(grade * top / was)) for pk, grade in overrides if grade]
    Ruling.objects.bulk_update(scaled, ["grade"], batch_size=1000)
    audit(
        seat, _("Changed the top of the final grades from %(old)s to %(new)s.") % {"old": exact(was), "new": exact(top)}
    )
