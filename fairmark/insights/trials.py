"""Trying other settings on the draft grades, and applying them."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.models import Assignment
from fairmark.courses.policy import Seat
from fairmark.courses.services.assignment import assignment_lock
from fairmark.grading.curving import anchor_set, curve_of
from fairmark.grading.draft import Draft, draft_of
from fairmark.grading.inputs import fingerprint
from fairmark.grading.runs import run_request
from fairmark.insights.models import Trial
from fairmark.jobs.services import job_enqueue
from fairmark.workflows.assignments import assignment_update


@transaction.atomic
def trial_request(
    seat: Seat,
    settings: Mapping[str, Any],
    *,
    crowd_grade: Decimal | None = None,
    final_grade: Decimal | None = None,
    now: datetime,
) -> Trial:
    """Queue a preview in place of the instructor's last. `settings` are fields of Assignment."""
    assignment = seat.assignment
    assignment_lock(assignment)
    draft = draft_of(assignment)
    if draft is None:
        raise Refused(_("There are no grades to compare with yet. Compute them first."))
    trial = Trial(
        assignment=assignment,
        instructor=seat.member,
        settings=dict(settings),
        crowd_grade=crowd_grade,
        final_grade=final_grade,
        basis=basis_of(assignment, draft),
    )
    # Rehearsed and undone, so that a preview is refused for just the reasons that applying it would be.
    with transaction.atomic():
        _make_changes(Seat(Assignment.objects.get(pk=assignment.pk), seat.member), trial, now)
        trial.curve = curve_of(assignment).points
        transaction.set_rollback(True)
    assignment.trials.filter(instructor=seat.member).delete()
    trial.job = job_enqueue("trial", assignment_id=str(assignment.pk), instructor_id=seat.member.pk)
    trial.save()
    return trial


@transaction.atomic
def trial_apply(seat: Seat, *, trial_id: int, now: datetime) -> None:
    """Make exactly the changes that were previewed."""
    assignment = seat.assignment
    assignment_lock(assignment)
    trial = own_trial(seat)
    if trial is None or trial.pk != trial_id or trial.finished_at is None:
        raise Refused(_("That preview has been applied or replaced already."))
    draft = unchanged_draft(trial)
    _make_changes(seat, trial, now)
    trial.delete()
    # An anchor alone needs no new run.
    stored = draft.run.fingerprint
    if (draft.run.method, stored) != (assignment.method, fingerprint(assignment, stored=stored)):
        run_request(assignment, now=now)


def own_trial(seat: Seat) -> Trial | None:
    return seat.assignment.trials.filter(instructor=seat.member).select_related("job").first()


def unchanged_draft(trial: Trial) -> Draft:
    """The draft that the trial was asked about."""
    draft = draft_of(trial.assignment)
    if draft is None or trial.basis != basis_of(trial.assignment, draft):
        raise Refused(_("The grades or what they come from have changed since this preview. Preview it again."))
    return draft


def basis_of(assignment: Assignment, draft: Draft, *, is_up_to_date: bool = False) -> str:
    """A caller who knows that the draft `is_up_to_date` saves a second look at the whole class."""
    stored = draft.run.fingerprint
    return draft.key + (stored if is_up_to_date else fingerprint(assignment, stored=stored))


def settings_of(trial: Trial) -> dict[str, Any]:
    """As the assignment's fields hold them: JSON has no decimals."""
    fields = {field.name: field for field in Assignment._meta.fields}
    return {name: fields[name].to_python(value) for name, value in trial.settings.items()}


def _make_changes(seat: Seat, trial: Trial, now: datetime) -> None:
    assignment_update(seat, settings_of(trial), now=now)
    if trial.crowd_grade is not None and trial.final_grade is not None:
        anchor_set(seat, crowd_grade=trial.crowd_grade, final_grade=trial.final_grade)
