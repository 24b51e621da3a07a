from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.core.files.base import File as Upload
from django.db import transaction
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid, Refused
from fairmark.common.numbers import exact, on_scale
from fairmark.courses.audit import audit
from fairmark.courses.models import Assignment, Criterion
from fairmark.courses.policy import Seat, require_reviewing
from fairmark.courses.rubrics import all_words, allowed_points, require_enough_feedback, rubric_grade, shown_criteria
from fairmark.courses.services.assignment import assignment_lock
from fairmark.courses.services.teams import member_lock
from fairmark.practice.models import MAX_SAMPLES, Attempt, Sample
from fairmark.submissions.copies import cleaned_upload
from fairmark.submissions.downloads import known_ending
from fairmark.submissions.limits import require_within_limits
from fairmark.submissions.models import File


class RubricChanged(Refused):
    def __init__(self) -> None:
        super().__init__(_("The rubric has just changed. Reload the page and score again."))


def sample_add(
    seat: Seat,
    *,
    text: str,
    upload: Upload[bytes] | None,
    points: Sequence[Decimal],
    reasons: str,
    comments: Sequence[str] = (),
) -> list[str]:
    """Return warnings about the file, which is cleaned as a student's is: it may well be a past student's."""
    require_within_limits(text, [File(name=upload.name or "", size=upload.size)] if upload else [])
    file, warnings = cleaned_upload(upload, field="upload") if upload else (None, [])
    assignment = seat.assignment
    with transaction.atomic():
        assignment_lock(assignment)
        sample = Sample(assignment=assignment, text=text, reasons=reasons, **_scored(assignment, points, comments))
        alike = assignment.samples.filter(text=text, grade=sample.grade, reasons=reasons)
        if any(_content(other.file) == _content(file) for other in alike):
            raise Invalid(_("This very sample has been added already."))
        if assignment.samples.count() >= MAX_SAMPLES:
            raise Refused(_("An assignment can have %(most)s samples at most.") % {"most": MAX_SAMPLES})
        if file:
            sample.file_name = f"sample{known_ending(file.name or '')}"
            sample.file.save("upload", file, save=False)
        sample.save()
        _samples_changed(seat, _("Added a practice sample, graded %(grade)s.") % {"grade": exact(sample.grade)})
    return warnings


@transaction.atomic
def sample_regrade(
    seat: Seat, sample: Sample, *, points: Sequence[Decimal], reasons: str, comments: Sequence[str] = ()
) -> None:
    assignment_lock(seat.assignment)
    scored = _scored(seat.assignment, points, comments)
    Sample.objects.filter(pk=sample.pk).update(reasons=reasons, **scored)
    grades = {"old": exact(sample.grade), "new": exact(scored["grade"])}
    audit(seat, _("Changed the grade of a practice sample from %(old)s to %(new)s.") % grades)


@transaction.atomic
def sample_remove(seat: Seat, sample: Sample) -> None:
    assignment_lock(seat.assignment)
    transaction.on_commit(lambda: sample.file.delete(save=False))
    Sample.objects.filter(pk=sample.pk).delete()
    action = _("Removed a practice sample, graded %(grade)s, and the reviews of it.")
    _samples_changed(seat, action % {"grade": exact(sample.grade)})


@transaction.atomic
def attempt_submit(
    seat: Seat, sample: Sample, *, points: Sequence[Decimal], comment: str, now: datetime, comments: Sequence[str] = ()
) -> None:
    """The first attempt stands. Only during reviewing, since a sample could otherwise be copied."""
    require_reviewing(seat, now)
    member_lock(seat.member)  # a change of the rubric waits for it
    if not Assignment.objects.filter(pk=seat.assignment.pk, rubric=seat.assignment.rubric_id).exists():
        raise RubricChanged
    words = all_words(comments, comment)
    require_enough_feedback(seat.assignment.rubric, words)
    values = {**_scored(seat.assignment, points, comments), "comment": words, "created_at": now}
    Attempt.objects.get_or_create(sample=sample, student=seat.member, defaults=values)


def practice_reweigh(assignment: Assignment, criteria: Sequence[Criterion]) -> None:
    """Samples and attempts move together, since the gap between them is taken for the class's bias."""
    for rows in (assignment.samples.all(), Attempt.objects.filter(sample__assignment=assignment)):
        alike = defaultdict(list)
        for pk, points in rows.values_list("pk", "points"):
            if points:
                alike[rubric_grade(criteria, list(map(Decimal, points)), assignment.top)].append(pk)
        for grade, ids in alike.items():
            rows.filter(pk__in=ids).update(grade=grade)


def _scored(assignment: Assignment, points: Sequence[Decimal], comments: Sequence[str]) -> dict[str, Any]:
    criteria = shown_criteria(assignment.rubric)
    if len(points) != (len(criteria) or 1):
        raise RubricChanged
    if not criteria:
        return {"grade": on_scale(points[0], assignment.top, field="grade")}
    given = list(map(allowed_points, criteria, points, strict=True))
    grade = rubric_grade(criteria, given, assignment.top)
    return {"grade": grade, "points": list(map(exact, given)), "comments": list(comments)}


def _content(file: Upload[bytes] | None) -> bytes:
    return b"".join(file.chunks()) if file else b""


def _samples_changed(seat: Seat, action: str) -> None:
    Assignment.objects.filter(pk=seat.assignment.pk).update(has_practice=seat.assignment.samples.exists())
    audit(seat, action)
