"""Each reviewer's record: how precise they are, and how often they finish what they start."""

import math
from collections.abc import Mapping
from datetime import datetime
from statistics import median

from django.db.models import Count, Q

from fairmark.courses.models import Course
from fairmark.reviews.allocation.counts import recount
from fairmark.reviews.models import Review, ReviewerRecord
from fairmark.submissions.models import Submission

USUAL_FINISH_RATE = 0.95
USUAL_RATE_IN_REVIEWS = 4  # what that guess is worth against a reviewer's own record
MOST_PRECISE = 10  # times the median reviewer: nobody is trusted to stand in for more reviews than this


def records_update(course: Course, precision: Mapping[int, float], *, now: datetime) -> None:
    """`precision` is by enrolment id, in any one unit. NaN, or no entry, means unknown."""
    edges, rates = _edges(precision), _finish_rates(course, now)
    ReviewerRecord.objects.bulk_create(
        [
            ReviewerRecord(reviewer_id=pk, edge=edges.get(pk, 0), finish_rate=rates.get(pk, USUAL_FINISH_RATE))
            for pk in course.enrolments.values_list("pk", flat=True)
        ],
        batch_size=2000,
        update_conflicts=True,
        unique_fields=["reviewer"],
        update_fields=["edge", "finish_rate"],
    )
    under_review = course.assignments.filter(reviews_close_at__gt=now)
    # One by one: reviewers pass over locked work, so locking a whole class would unbalance it.
    for pk in Submission.objects.filter(assignment__in=under_review, likely_reviews__gt=0).values_list("pk", flat=True):
        recount(pk)


def _edges(precision: Mapping[int, float]) -> dict[int, float]:
    known = {pk: value for pk, value in precision.items() if not math.isnan(value)}
    typical = median(known.values()) if known else 1
    return {pk: min(value / typical, MOST_PRECISE) - 1 for pk, value in known.items()}


def _finish_rates(course: Course, now: datetime) -> dict[int, float]:
    """A decline leaves its submission without a grade, as an abandoned review does."""
    standing = Review.objects.filter(assignment__course=course).exclude(state=Review.State.WITHDRAWN)
    settled = standing.exclude(state=Review.State.OPEN, assignment__reviews_close_at__gt=now)
    counts = settled.values_list("reviewer").annotate(
        handed=Count("pk"), graded=Count("pk", filter=Q(state=Review.State.SUBMITTED))
    )
    return {
        pk: (graded + USUAL_FINISH_RATE * USUAL_RATE_IN_REVIEWS) / (handed + USUAL_RATE_IN_REVIEWS)
        for pk, handed, graded in counts
    }
