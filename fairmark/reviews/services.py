"""A student finishes a review: hands it in, revises it or declines it."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from fairmark.common.errors import Invalid, Refused
from fairmark.common.numbers import on_scale
from fairmark.courses.models import Criterion, Rubric
from fairmark.courses.policy import Seat, require_reviewing
from fairmark.courses.rubrics import all_words, allowed_points, criteria_of, require_enough_feedback, rubric_grade
from fairmark.courses.services.teams import member_lock
from fairmark.reviews import ranking
from fairmark.reviews.allocation import GRADED, holds_release_overtaken, likelihood_set
from fairmark.reviews.duty import confirms_declines
from fairmark.reviews.models import Review, Score
from fairmark.reviews.selectors import own_review_list
from fairmark.submissions.models import Submission

MIN_DECLINES_TO_LEAVE_POOL = 3


@transaction.atomic
def review_submit(
    seat: Seat,
    number: int,
    *,
    comment: str,
    points: Mapping[int, Sequence[Decimal]],
    places: ranking.Places,
    now: datetime,
    criterion_comments: Sequence[str] = (),
) -> Review:
    """Hand in the student's review of this number, or revise it.

    `points` has a value for each criterion, for this review and for any earlier ones that are regraded with it.
    `places` is the whole ranking, or this review's place alone; otherwise the ranking follows from the grades.
    """
    require_reviewing(seat, now)
    reviews = _locked_reviews(seat)
    review, rubric = reviews[number], seat.assignment.rubric
    _require_not_withdrawn(review)
    if review.state == Review.State.DECLINED:
        raise Refused(_("You declined this review, so it cannot be handed in."))
    ranked = {other.number: other for other in reviews.values() if other.grade is not None or other is review}
    criteria = criteria_of(rubric)  # under the student's lock, which a change of weights takes too
    scores = {key: _scores(ranked[key], rubric, criteria, given) for key, given in points.items() if key in ranked}
    for score, said in zip(scores[number], criterion_comments, strict=False):
        score.comment = said
    words = all_words(criterion_comments, comment)
    require_enough_feedback(rubric, words)
    grades = {other.number: other.grade for other in ranked.values() if other.grade is not None}
    for graded, its_scores in scores.items():
        grades[graded] = rubric_grade(criteria, [score.points for score in its_scores], seat.assignment.top)
    settled = _settle_places(ranked, number, grades, places)

    is_news = review.state == Review.State.OPEN or review.comment != words
    review.state, review.comment, review.finished_at = Review.State.SUBMITTED, words, review.finished_at or now
    for other in ranked.values():
        standing = grades[other.number], settled[other.number]
        if (other.grade, other.rank) != standing or (other is review and is_news):
            other.grade, other.rank = standing
            other.revision += 1
            likelihood_set(other, GRADED, "state", "comment", "finished_at", "grade", "rank", "revision")
    Score.objects.bulk_create(
        [score for its_scores in scores.values() for score in its_scores],
        update_conflicts=True,
        unique_fields=["review", "criterion"],
        update_fields=["points", "comment"],
    )
    holds_release_overtaken(seat.assignment)
    return review


@transaction.atomic
def review_decline(seat: Seat, number: int, *, reason: str, now: datetime) -> Review:
    """Close a review without a grade, so that its submission goes to someone else."""
    require_reviewing(seat, now)
    review = _locked_reviews(seat)[number]
    _require_not_withdrawn(review)
    if review.state == Review.State.SUBMITTED:
        raise Refused(_("You have handed in this review. You can revise it, but not decline it."))
    if review.state == Review.State.DECLINED:
        return review
    review.state, review.decline_reason, review.finished_at = Review.State.DECLINED, reason, now
    review.revision += 1
    likelihood_set(review, 0, "state", "decline_reason", "finished_at", "revision")
    # Serialises concurrent declines, each of which would otherwise omit the other from its count.
    Submission.objects.select_for_update(no_key=True).values("pk").get(pk=review.submission_id)
    declined = Review.objects.filter(submission=review.submission_id, state=Review.State.DECLINED).count()
    graded = Review.objects.filter(submission=review.submission_id, state=Review.State.SUBMITTED)
    if confirms_declines(declined, graded.count()):
        review.confirms_declines = True
        review.save(update_fields=["confirms_declines"])
    # Work that nobody can open always has the fewest reviews, and would go round the whole class.
    if declined >= max(seat.assignment.reviews_due, MIN_DECLINES_TO_LEAVE_POOL):
        Submission.objects.filter(pk=review.submission_id).update(in_pool=False)
    return review


def _locked_reviews(seat: Seat) -> dict[int, Review]:
    member_lock(seat.member)  # another tab may be finishing one of them
    return {review.number: review for review in own_review_list(seat, locked=True)}


def _require_not_withdrawn(review: Review) -> None:
    if review.state == Review.State.WITHDRAWN:
        raise Refused(_("This review is no longer needed, because of a change in the class. You did nothing wrong."))


def _scores(review: Review, rubric: Rubric, criteria: Sequence[Criterion], points: Sequence[Decimal]) -> list[Score]:
    if len(points) != len(criteria):
        message = ngettext(
            "The rubric has %(count)s criterion, which needs its points.",
            "The rubric has %(count)s criteria, and each needs its points.",
            len(criteria),
        )
        raise Invalid(message % {"count": len(criteria)}, field="scores")
    return [
        Score(
            review=review,
            criterion=criterion,
            points=on_scale(given, criterion.top, field="grade")
            if rubric.is_one_grade
            else allowed_points(criterion, given),
        )
        for criterion, given in zip(criteria, points, strict=True)
    ]


def _settle_places(
    ranked: Mapping[int, Review], number: int, grades: ranking.Grades, places: ranking.Places
) -> ranking.Places:
    if places.keys() == ranked.keys():
        return ranking.places_as_given(grades, places)
    unchanged = {key: review.rank for key, review in ranked.items() if review.rank and review.grade == grades[key]}
    if places.keys() == {number}:
        return ranking.places_with_one_given(grades, unchanged, number, places[number])
    return ranking.places_from_grades(grades, unchanged)
