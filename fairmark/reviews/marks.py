"""What reviews gave on each criterion."""

from collections import defaultdict
from collections.abc import Iterable

from fairmark.courses.models import Rubric
from fairmark.courses.rubrics import Mark
from fairmark.reviews.models import Review, Score


def with_marks(reviews: Iterable[Review], rubric: Rubric) -> list[Review]:
    """Load the `marks` of the reviews in one query, or in none for a rubric of one grade."""
    loaded = list(reviews)
    finished = [review for review in loaded if review.finished_at]
    if rubric.is_one_grade or not finished:
        return loaded
    marks = defaultdict(list)
    for score in Score.objects.filter(review__in=finished).select_related("criterion").order_by("criterion__position"):
        marks[score.review_id].append(Mark(score.criterion, score.points, score.comment))
    for review in finished:
        review.marks = marks[review.pk]
    return loaded
