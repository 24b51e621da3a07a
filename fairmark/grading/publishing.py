"""Previewing and publishing grades."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from fairmark.common.errors import Refused
from fairmark.common.numbers import exact, rounded
from fairmark.courses.audit import audit
from fairmark.courses.models import Assignment
from fairmark.courses.policy import Seat
from fairmark.courses.services.assignment import assignment_lock
from fairmark.grading.changes import Change
from fairmark.grading.draft import Draft, draft_of
from fairmark.grading.draft_queries import Outcomes, only_changed, outcomes
from fairmark.grading.extended import find_uploading_students
from fairmark.grading.level import LevelUncertainty, estimate_level_uncertainty
from fairmark.grading.models import Grade, Publication, Result
from fairmark.grading.runs import is_out_of_date
from fairmark.grading.selectors import latest_publication
from fairmark.grading.tally import Tally, tally_of
from fairmark.reviews.dues import dues_note


@dataclass(frozen=True)
class Preview:
    draft: Draft
    previous: Publication | None
    has_closed: bool
    uploading_count: int
    is_out_of_date: bool

    @cached_property
    def outcomes(self) -> Outcomes:
        return outcomes(self.draft)

    @cached_property
    def tally(self) -> Tally:
        return tally_of(self.outcomes)

    @property
    def counts(self) -> dict[str, int]:
        return self.tally.counts

    @property
    def average(self) -> Decimal | None:
        return self.tally.average

    @property
    def obstacle(self) -> str | None:
        """Why it cannot be published yet."""
        if not self.has_closed:
            return _("Grades can be published once reviewing has closed.")
        if self.uploading_count:
            return ngettext(
                "%(count)s student's files are still uploading. You can publish once they arrive, in an hour at most.",
                "%(count)s students' files are still uploading. You can publish once they arrive, in an hour at most.",
                self.uploading_count,
            ) % {"count": self.uploading_count}
        if self.is_out_of_date:
            return _("These grades are out of date. Compute them again first.")
        if Grade.Status.MISSING in self.counts:
            return _("First decide what happens to those who handed in nothing.")
        return None

    @property
    def is_published(self) -> bool:
        return self.previous is not None and self.previous.draft_key == self.draft.key

    @cached_property
    def level_uncertainty(self) -> LevelUncertainty | None:
        return estimate_level_uncertainty(self.draft.run)

    @property
    def changes_letters(self) -> bool:
        """Whether students would see other letter thresholds, even those whose own letter stays."""
        return self.previous is not None and self.previous.thresholds() != list(self.draft.thresholds)

    @property
    def changes_curve(self) -> bool:
        return self.previous is not None and self.previous.curve().points != self.draft.curve.points

    @cached_property
    def changed(self) -> Outcomes:
        """The results of those who would see any change: on the first publication, everyone's."""
        if self.previous is None:
            return self.draft.results()
        changed = only_changed(self.outcomes, self.draft, self.previous)
        return changed.none() if self.is_published else changed

    def changes(self, results: Iterable[Result] | None = None) -> list[Change]:
        """For some of `changed`, or for all."""
        after = self.draft.grades(self.changed if results is None else results)
        shown = self.previous.current_grades() if self.previous else Grade.objects.none()
        if results is not None:
            shown = shown.filter(student__in=[grade.student_id for grade in after])
        before = {grade.student_id: grade for grade in shown.select_related("publication", "result")}
        return [Change(before.get(grade.student_id), grade, self.draft.curve.top) for grade in after]


def preview_of(assignment: Assignment, *, now: datetime) -> Preview | None:
    draft = draft_of(assignment)
    if draft is None:
        return None
    return Preview(
        draft,
        latest_publication(assignment),
        has_closed=now >= assignment.reviews_close_at,
        uploading_count=len(find_uploading_students(assignment, now)),
        is_out_of_date=is_out_of_date(draft.run),
    )


@transaction.atomic
def publish(seat: Seat, *, previewed_key: str, now: datetime) -> Publication:
    assignment = seat.assignment
    assignment_lock(assignment)
    preview = preview_of(assignment, now=now)
    if preview is None or preview.draft.key != previewed_key:
        raise Refused(_("The grades changed after you opened the preview. Look them over again, then publish."))
    if preview.previous and preview.is_published:
        return preview.previous
    if preview.obstacle:
        raise Refused(preview.obstacle)
    dues_note([assignment])
    publication = assignment.publications.create(
        number=preview.previous.number + 1 if preview.previous else 1,
        run=preview.draft.run,
        top=preview.draft.curve.top,
        points=[[exact(value) for value in point] for point in preview.draft.curve.points],
        letters=[[exact(least), label] for least, label in preview.draft.thresholds],
        draft_key=previewed_key,
        published_at=now,
    )
    grades, kept_since = preview.draft.grades(), _appeal_times_kept(preview)
    for grade in grades:
        grade.publication, grade.shown_since = publication, kept_since.get(grade.student_id, now)
    Grade.objects.bulk_create(grades, batch_size=2000)
    assignment.published_at = now
    assignment.save(update_fields=["published_at"])
    audit(seat, _("Published the grades (publication %(number)s).") % {"number": publication.number})
    return publication


def _appeal_times_kept(preview: Preview) -> dict[int, datetime]:
    """By student, for those whose time to appeal does not begin anew."""
    if preview.previous is None:
        return {}
    anew = set(preview.changed.filter(opens_appeal=True).values_list("student", flat=True))
    times = preview.previous.current_grades().values_list("student", "shown_since")
    return {student: since for student, since in times if student not in anew}


def as_seen(grade: Grade) -> tuple[str, Decimal | None, str, str]:
    """A change to any of these values is mailed to the student."""
    return grade.status, rounded(grade.final_grade), grade.letter, grade.reason
