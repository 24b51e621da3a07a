"""Creating an assignment and changing it, which has to respect the reviews and grades that it has."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Count
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid, Refused
from fairmark.common.times import deadline, moment
from fairmark.courses.audit import audit
from fairmark.courses.models import Assignment, Enrolment
from fairmark.courses.policy import Seat
from fairmark.courses.rubrics import rubric_for_scale
from fairmark.courses.schedule import PHASE_ENDS, Phase, phase_at
from fairmark.courses.services.assignment import assignment_lock
from fairmark.courses.services.course import course_lock
from fairmark.grading.consensus.methods import DEFAULT_METHOD
from fairmark.grading.consensus.review_grades import DEFAULT_REVIEW_GRADE
from fairmark.grading.runs import run_request
from fairmark.reviews.models import StaffGrade
from fairmark.workflows.cautions import reopening_cautions
from fairmark.workflows.presets import DEFAULT_PRESET, PRESETS
from fairmark.workflows.review_rules import apply_review_rule_change


@transaction.atomic
def assignment_create(instructor: Enrolment, *, preset: str = DEFAULT_PRESET, **settings: Any) -> Assignment:
    """`settings` are fields of Assignment, and outrank the preset's. With an `id`, a second call makes nothing."""
    course = instructor.course
    course_lock(course)
    chosen = PRESETS[preset]
    defaults = {
        "method": DEFAULT_METHOD,
        "review_grade_method": DEFAULT_REVIEW_GRADE,
        "top": chosen.top,
        "reviews_due": chosen.reviews_due,
    }
    assignment = Assignment(course=course, **defaults | settings)
    if made := course.assignments.filter(pk=assignment.pk).first():
        return made
    _require_dates_in_order(assignment)
    assignment.rubric = chosen.rubric_create(assignment)
    assignment.save(force_insert=True)
    assignment.refresh_from_db()
    audit(Seat(assignment, instructor), _("Created the assignment."))
    return assignment


@transaction.atomic
def assignment_update(seat: Seat, changes: Mapping[str, Any], *, now: datetime) -> list[str]:
    """Return what the instructor should know."""
    assignment = seat.assignment
    assignment_lock(assignment)
    changes = {name: value for name, value in changes.items() if value != getattr(assignment, name)}
    if not changes:
        return []
    changed = Assignment.objects.get(pk=assignment.pk)
    for name, value in changes.items():
        setattr(changed, name, value)
    _require_dates_in_order(changed)
    _require_nothing_undone(assignment, changed, now)
    apply_review_rule_change(assignment, changed, now)
    cautions = reopening_cautions(assignment, changed, now)
    if "top" in changes:
        changed.rubric = rubric_for_scale(changed.rubric, changed.top)
    changed.save()
    described = "; ".join(_describe(changed, name) for name in changes)
    audit(seat, _("Changed the settings (%(changes)s).") % {"changes": described})
    assignment.refresh_from_db()
    return cautions


@transaction.atomic
def phase_end(seat: Seat, *, phase: Phase, now: datetime) -> None:
    """End a phase now. It is named, so that a second click does not end the next one too."""
    assignment = seat.assignment
    assignment_lock(assignment)
    if phase not in PHASE_ENDS or phase_at(assignment.schedule, now) is not phase:
        raise Refused(_("The assignment has moved on already."))
    setattr(assignment, PHASE_ENDS[phase], now)
    if phase is Phase.SUBMITTING:
        assignment.grace_minutes = 0
    if phase is Phase.REVIEWING and assignment.late_until and assignment.late_until > now:
        assignment.late_until = now
    assignment.save(update_fields=[PHASE_ENDS[phase], "grace_minutes", "late_until"])
    audit(seat, _("Ended the phase “%(phase)s” early.") % {"phase": phase.label})
    if phase is Phase.REVIEWING:
        run_request(assignment, now=now)


def _require_dates_in_order(assignment: Assignment) -> None:
    if assignment.schedule.submissions_due_at <= assignment.opens_at:
        raise Invalid(_("Submissions must close after the assignment opens."), field="submissions_close_at")
    if assignment.reviews_close_at <= assignment.submissions_close_at:
        raise Invalid(_("Reviews must be due after submissions close."), field="reviews_close_at")
    if (late := assignment.late_until) and not assignment.submissions_close_at < late <= assignment.reviews_close_at:
        raise Invalid(_("Late work must end after the deadline, and by the time reviews are due."), field="late_until")


def _require_nothing_undone(before: Assignment, after: Assignment, now: datetime) -> None:
    has_been_read = before.reviews.exists() or StaffGrade.objects.filter(submission__assignment=before).exists()
    if after.submissions_close_at > now and has_been_read:
        raise Refused(
            _("Submissions cannot reopen: work has been handed to reviewers or graded."), field="submissions_close_at"
        )
    if after.submissions_close_at <= now < before.submissions_close_at:
        raise Refused(
            _("That is in the past. To close submissions at once, use “Start reviewing now” on the overview."),
            field="submissions_close_at",
        )
    if after.reviews_close_at > now and before.published_at:
        raise Refused(_("Reviewing cannot reopen: students have seen their grades."), field="reviews_close_at")
    if after.team_size == 1 < before.team_size and before.teams.alias(size=Count("members")).filter(size__gt=1):
        raise Refused(_("Students are in teams. Split them on the Teams page first."), field="team_size")
    on_the_scale = (before.anchors, before.rulings, before.letters, before.samples)
    if after.top != before.top and (
        has_been_read or before.published_at or any(rows.exists() for rows in on_the_scale)
    ):
        raise Refused(
            _("The scale cannot change once reviews, samples or a curve use it. Final grades can have their own."),
            field="top",
        )


def _describe(assignment: Assignment, name: str) -> str:
    """A setting with its value, in the course's own time."""
    field: Any = Assignment._meta.get_field(name)
    value = getattr(assignment, name)
    if name == "instructions":
        return str(field.verbose_name)
    if isinstance(value, datetime):
        value = (moment if name == "opens_at" else deadline)(value, assignment.course.time_zone)
    elif isinstance(value, bool) or value is None:
        value = _("yes") if value else _("no")
    return f"{field.verbose_name}: {value}"
