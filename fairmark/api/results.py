"""A student's own published results. A review is known to its authors only by its number here."""

from typing import Any
from uuid import UUID

from django.http import Http404
from rest_framework import serializers

from fairmark.api.appeals import AppealSerializer
from fairmark.api.operations import ApiRequest, cleaned, operation
from fairmark.api.review_shapes import ScoreSerializer, SignedLineCommentSerializer
from fairmark.api.shapes import Deadline, Shape, number, one_of
from fairmark.appeals.forms import ReportForm
from fairmark.appeals.policy import received_or_404
from fairmark.appeals.selectors import right_to_appeal
from fairmark.common.numbers import rounded
from fairmark.courses.policy import STUDENTS, seat_or_404
from fairmark.courses.schedule import Phase
from fairmark.grading.feedback import feedback_for
from fairmark.grading.models import Grade
from fairmark.reviews.author_services import review_mark_helpful, review_report
from fairmark.viewer.selectors import comments_for_author


class ReceivedSerializer(Shape):
    number = serializers.IntegerField()
    grade = serializers.FloatField(allow_null=True, help_text="Null if it could mark out a lone reviewer.")
    scores = ScoreSerializer(source="marks", many=True)
    comment = serializers.CharField()
    is_hidden = serializers.BooleanField()
    is_helpful = serializers.BooleanField()
    is_reported = serializers.BooleanField()


class GivenSerializer(Shape):
    review = serializers.UUIDField(source="review.pk")
    grade = serializers.FloatField(source="review.grade")
    it_got_about = serializers.FloatField(source="result")
    verdict = one_of(["close", "higher", "lower"])
    is_helpful = serializers.BooleanField(source="review.is_helpful")


class CurvePointSerializer(Shape):
    total = serializers.FloatField(source="crowd")
    final_grade = serializers.FloatField(source="final")


class CalculationSerializer(Shape):
    """The figures on the page, with as many decimal places as it takes for each to follow from those before it."""

    submission_grade = serializers.FloatField()
    late_penalty = serializers.FloatField()
    submission_percent = serializers.IntegerField()
    submission_part = serializers.FloatField()
    review_grade = number(help_text="Null if no review was due.")
    review_percent = serializers.IntegerField()
    review_part = serializers.FloatField()
    total = serializers.FloatField()
    curve_points = CurvePointSerializer(many=True, allow_null=True, help_text="Null if the total is only rescaled.")
    curved_grade = serializers.FloatField(help_text="The final grade, unless `status` is `overridden`.")


class LetterThresholdSerializer(Shape):
    letter = serializers.CharField(source="label")
    min_grade = serializers.FloatField(source="least")


class ResultsSerializer(Shape):
    """Rounded as on the page."""

    status = one_of(Grade.Status, source="grade.status")
    final_grade = number()
    top = serializers.FloatField(source="grade.publication.top")
    letter = serializers.CharField(source="grade.letter")
    reason = serializers.CharField(source="grade.reason")
    consensus = number(help_text="The work's grade.")
    late_penalty = number()
    review_grade = number()
    reviews_done = serializers.IntegerField(source="grade.result.reviews_done")
    reviews_due = serializers.IntegerField(source="grade.result.reviews_due")
    crowd_grade = number()
    calculation = CalculationSerializer(allow_null=True)
    letter_thresholds = LetterThresholdSerializer(many=True)
    staff_comment = serializers.CharField()
    received = ReceivedSerializer(many=True)
    line_comments = SignedLineCommentSerializer(many=True)
    given = GivenSerializer(many=True)
    appeals = AppealSerializer(source="right.appeals", many=True)
    appeals_close_at = Deadline(source="right.closes_at")
    obstacle_to_appeal = serializers.CharField(source="right.obstacle", allow_null=True)


@operation(gives=ResultsSerializer)
def read(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Students: your published grade, and what your reviewers said."""
    seat, now = seat_or_404(request.user, assignment_id, STUDENTS), request.received_at
    feedback = feedback_for(seat) if seat.phase(now) is Phase.PUBLISHED else None
    if feedback is None:
        raise Http404
    grade = feedback.grade
    steps = {
        "consensus": grade.consensus,
        "late_penalty": feedback.lost_to_lateness,
        "review_grade": grade.result.review_grade,
        "crowd_grade": grade.crowd_grade,
    }
    return {
        **{name: rounded(value) if feedback.shows_steps else None for name, value in steps.items()},
        "grade": grade,
        "final_grade": rounded(grade.final_grade),
        "calculation": feedback.calculation,
        "letter_thresholds": feedback.thresholds,
        "staff_comment": feedback.staff_comment,
        "received": [
            vars(one) | {"number": label, "grade": rounded(one.grade)}
            for label, one in enumerate(feedback.shown_reviews, 1)
        ],
        "line_comments": comments_for_author(grade),
        "given": feedback.given,
        "right": right_to_appeal(seat, grade, now),
    }


@operation()
def mark_helpful(request: ApiRequest, assignment_id: UUID, label: int) -> None:
    """Students: mark a review of your work as helpful (PUT), or take that back (DELETE)."""
    review = received_or_404(seat_or_404(request.user, assignment_id, STUDENTS), label)
    review_mark_helpful(review, is_helpful=request.method == "PUT")


@operation(takes=ReportForm)
def report(request: ApiRequest, assignment_id: UUID, label: int) -> None:
    """Students: ask staff to look at a review of your work. The first report stands."""
    review = received_or_404(seat_or_404(request.user, assignment_id, STUDENTS), label)
    review_report(review, **cleaned(request), now=request.received_at)
