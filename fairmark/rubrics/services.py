"""Changing an assignment's rubric, which has to respect the scores that were given by it."""

from copy import copy

from django.db import transaction
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from fairmark.common.errors import Invalid, Refused
from fairmark.common.numbers import exact
from fairmark.courses.audit import audit
from fairmark.courses.models import Assignment, Criterion
from fairmark.courses.policy import Seat
from fairmark.courses.rubrics import MAX_CRITERIA, overall_criterion, rubric_save_as_new
from fairmark.courses.services.assignment import assignment_lock
from fairmark.courses.services.teams import members_lock
from fairmark.practice.models import Attempt
from fairmark.practice.services import practice_reweigh
from fairmark.rubrics.design import Design, design_of
from fairmark.rubrics.reweighting import regraded, regrades_store

_SETTINGS = {
    "min_feedback": _("Changed the shortest feedback."),
    "staff_notes": _("Changed the grading notes."),
    "model_answer": _("Changed the model answer."),
}


def is_in_use(assignment: Assignment) -> bool:
    """From the first review that is handed out, since its reviewer may be scoring already."""
    return assignment.reviews.exists() or Attempt.objects.filter(sample__assignment=assignment).exists()


@transaction.atomic
def rubric_change(seat: Seat, design: Design, *, seen: str) -> None:
    """`seen` is the stamp of the rubric that was edited."""
    if len(design.criteria) > MAX_CRITERIA:
        raise Invalid(gettext("A rubric can have %(most)s criteria at most.") % {"most": MAX_CRITERIA})
    assignment = seat.assignment
    assignment_lock(assignment)
    current = design_of(assignment.rubric)
    if design.stamp == current.stamp:
        return
    if seen != current.stamp:
        raise Refused(gettext("The rubric was changed after you opened this page. Save again to replace that change."))
    rubric = copy(assignment.rubric)
    changes = [str(said) for name, said in _SETTINGS.items() if getattr(design, name) != getattr(current, name)]
    for name in _SETTINGS:
        setattr(rubric, name, getattr(design, name))

    if design.structure != current.structure:
        _students_lock(assignment)
        _require_unused(assignment)
        rubric.is_one_grade = not design.criteria
        assignment.rubric = rubric_save_as_new(rubric, design.criteria or [overall_criterion(assignment.top)])
        assignment.save(update_fields=["rubric"])
        assignment.samples.update(points=[], comments=[])  # they keep their grades
        changes.append(_describe_criteria(design))
    else:
        if design.wording != current.wording:
            changes.append(gettext("Changed the wording of the rubric."))
        if design.weights != current.weights:
            details = {"before": _ratio(current), "after": _ratio(design), "count": _reweigh(assignment, design)}
            changes.append(
                gettext("Changed the weights from %(before)s to %(after)s (reviews regraded: %(count)s).") % details
            )
        rubric.save()
        Criterion.objects.bulk_update(design.criteria, ["title", "description", "weight", "level_rows"])
    audit(seat, " ".join(changes))


def _reweigh(assignment: Assignment, design: Design) -> int:
    if assignment.published_at:
        raise Refused(gettext("The weights cannot change: students have seen grades that were made with them."))
    _students_lock(assignment)
    changed = [review for review in regraded(assignment, design.criteria) if review.has_changed]
    regrades_store(changed)
    practice_reweigh(assignment, design.criteria)
    return len(changed)


def _students_lock(assignment: Assignment) -> None:
    """A claim or a hand-in holds its student's lock, so each comes wholly before this change or wholly after it."""
    members_lock(assignment.course.enrolments.all())


def _require_unused(assignment: Assignment) -> None:
    if is_in_use(assignment):
        raise Refused(
            gettext(
                "Reviewing has begun, so criteria cannot be added, removed or reordered, and their points "
                "cannot change: the scores already given would no longer fit. "
                "You can still mend wording and weights."
            )
        )


def _describe_criteria(design: Design) -> str:
    if not design.criteria:
        return gettext("Changed the rubric to one grade.")
    return gettext("Changed the criteria to %(titles)s.") % {
        "titles": ", ".join(f"“{one.title}”" for one in design.criteria)
    }


def _ratio(design: Design) -> str:
    return ":".join(map(exact, design.weights))
