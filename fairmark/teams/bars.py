"""Pairs of students who never review each other's work, anywhere in the course."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid
from fairmark.courses.audit import audit
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import Seat
from fairmark.courses.services.assignment import assignment_lock
from fairmark.courses.services.teams import members_lock
from fairmark.reviews.dues import dues_note
from fairmark.reviews.models import Review
from fairmark.reviews.withdrawing import reviews_withdraw

Bar = Enrolment.barred.through  # has a row in each direction
IN_PLAY = Q(state__in=[Review.State.OPEN, Review.State.SUBMITTED])


def bars_of(course_id: UUID) -> QuerySet[Any]:
    """Each pair once."""
    pairs = Bar.objects.filter(from_enrolment__course=course_id, from_enrolment__lt=F("to_enrolment"))
    return pairs.select_related("from_enrolment", "to_enrolment")


def barred_from(students: Collection[int] | QuerySet[Enrolment]) -> dict[int, set[int]]:
    """For those of the students who have a bar."""
    bars = defaultdict(set)
    for one, other in Bar.objects.filter(from_enrolment__in=students).values_list("from_enrolment", "to_enrolment"):
        bars[one].add(other)
    return dict(bars)


@transaction.atomic
def bar_add(instructor: Enrolment, one: Enrolment, other: Enrolment) -> int:
    """Return how many reviews were withdrawn. Published grades keep theirs."""
    if one == other:
        raise Invalid(_("Choose two different students."))
    # Locked as for a move, so that neither of the two changes team, and nothing is published, halfway through.
    assignments = list(instructor.course.assignments.filter(published_at=None).order_by("pk"))
    for assignment in assignments:
        assignment_lock(assignment)
    members_lock(Enrolment.objects.filter(pk__in=[one.pk, other.pk]))
    dues_note(assignments)
    one.barred.add(other)
    between = Q(reviewer=one, submission__team__in=other.teams.all())
    between |= Q(reviewer=other, submission__team__in=one.teams.all())
    withdrawn = 0
    for assignment in assignments:
        reviews = list(assignment.reviews.filter(IN_PLAY, between).values_list("pk", flat=True))
        if reviews and not assignment.published_at:
            reviews_withdraw(Review.objects.filter(pk__in=reviews))
            action = _("Barred %(one)s and %(other)s. Reviews withdrawn: %(count)s.")
            audit(Seat(assignment, instructor), action % {"one": one, "other": other, "count": len(reviews)})
            withdrawn += len(reviews)
    return withdrawn


@transaction.atomic
def bar_remove(instructor: Enrolment, bar_id: int) -> None:
    """Reviews that the bar withdrew stay withdrawn."""
    if bar := Bar.objects.filter(pk=bar_id, from_enrolment__course=instructor.course_id).first():
        dues_note(instructor.course.assignments.filter(published_at=None))
        bar.from_enrolment.barred.remove(bar.to_enrolment)
