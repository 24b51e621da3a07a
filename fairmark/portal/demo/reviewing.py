"""Invented reviews and staff grades, written in bulk since a class can be large."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from random import Random
from statistics import fmean
from uuid import uuid4

from fairmark.courses.models import Assignment, Criterion, Enrolment
from fairmark.courses.rubrics import all_words, rubric_grade
from fairmark.portal.demo.coursework import Work
from fairmark.portal.demo.people import TEMPERS, Temper
from fairmark.reviews.allocation import GRADED
from fairmark.reviews.models import Review, Score, StaffGrade
from fairmark.reviews.ranking import places_from_grades
from fairmark.viewer.models import LineComment

STAFF_SHARE = 0.15
_HASTY = ("Looks fine.", "Good job", "ok", "Seems right to me.", "Did not follow all of it.")


def reviews_create(assignment: Assignment, works: Sequence[Work], grader: Enrolment, rng: Random) -> None:
    """Each author reviews as many as are due, and is reviewed as often. Staff then check a share."""
    order = rng.sample(range(len(works)), len(works))
    steps = rng.sample(range(1, len(works)), min(assignment.reviews_due, len(works) - 1))
    checked = set(rng.sample(order, round(STAFF_SHARE * len(works))))
    criteria = list(assignment.rubric.criteria.all())
    reviews, scores, line_comments = [], [], {}
    for position, index in enumerate(order):
        temper, own = TEMPERS[index % len(TEMPERS)], []
        for number, step in enumerate(steps, 1):
            given = order[(position + step) % len(works)]
            work, points = works[given], _points(criteria, works[given], rng.gauss(temper.bias, temper.noise))
            remarks, overall = _feedback(work, temper, rng, by_criterion=len(criteria) > 1)
            started = assignment.submissions_close_at + timedelta(hours=index % 60, minutes=20 * number)
            review = Review(
                assignment_id=assignment.pk,
                submission_id=work.version.submission_id,
                version_id=work.version.pk,
                reviewer_id=works[index].version.sent_by_id,
                number=number,
                state=Review.State.SUBMITTED,
                assigned_at=started,
                finished_at=started + timedelta(minutes=1 + 4 * temper.remarks),
                grade=rubric_grade(criteria, points, assignment.top),
                comment=all_words(remarks, overall),
                rating=1 + 2 * temper.remarks + rng.randint(0, 3) if given in checked else None,
                likelihood=GRADED,
                revision=1,
            )
            own.append(review)
            scores += [
                Score(review_id=review.pk, criterion_id=criterion.pk, points=value, comment=remark)
                for criterion, value, remark in zip(criteria, points, [*remarks, *[""] * len(criteria)], strict=False)
            ]
            if temper.remarks and given not in line_comments:
                line_comments[given] = _on_first_line(review, work)
        places = places_from_grades({one.number: one.grade or Decimal(0) for one in own}, {})
        for review in own:
            review.rank = places[review.number]
        reviews += own
    Review.objects.bulk_create(reviews, batch_size=2000)
    Score.objects.bulk_create(scores, batch_size=2000)
    LineComment.objects.bulk_create(line_comments.values())
    assignment.submissions.update(likely_reviews=GRADED * len(steps))
    _staff_grades_create(assignment, [works[index] for index in sorted(checked)], grader)


def _staff_grades_create(assignment: Assignment, works: Sequence[Work], grader: Enrolment) -> None:
    StaffGrade.objects.bulk_create(
        StaffGrade(
            submission_id=work.version.submission_id,
            grade=_half_points(fmean(work.worths), assignment.top),
            comment=work.passages[0].remarks[0],
            grader=grader.name,
            graded_at=assignment.reviews_close_at,
        )
        for work in works
    )


def _points(criteria: Sequence[Criterion], work: Work, error: float) -> list[Decimal]:
    """In every rubric of the demo, each whole number of points is a level."""
    worths = work.worths if len(criteria) > 1 else [fmean(work.worths)]
    return [
        (_whole_points if criterion.level_rows else _half_points)(worth + error, criterion.top)
        for criterion, worth in zip(criteria, worths, strict=True)
    ]


def _whole_points(out_of_ten: float, top: Decimal) -> Decimal:
    return Decimal(round(min(10, max(0, out_of_ten)) * float(top) / 10))


def _half_points(out_of_ten: float, top: Decimal) -> Decimal:
    return _whole_points(out_of_ten, 2 * top) / 2


def _feedback(work: Work, temper: Temper, rng: Random, *, by_criterion: bool) -> tuple[list[str], str]:
    """The comments on the first criteria, and the overall one."""
    remarks = [rng.choice(passage.remarks) for passage in work.passages[: temper.remarks]]
    if remarks and by_criterion:
        return remarks, ""
    return [], " ".join(remarks) or rng.choice(_HASTY)


def _on_first_line(review: Review, work: Work) -> LineComment:
    remark = min(work.passages[0].remarks, key=lambda one: one in review.comment)  # one that it has not made already
    spot = {"position": 0, "member": 0, "first": 1, "last": 1, "path": "Text", "place": "line 1"}
    quote = work.version.text.partition("\n")[0]
    return LineComment(review_id=review.pk, key=uuid4(), text=remark, quote=quote, **spot)
