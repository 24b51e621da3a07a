"""Reviews and rubrics as the API gives them."""

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from fairmark.api.shapes import Shape, one_of
from fairmark.courses.rubrics import shown_criteria
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import QueueReason
from fairmark.submissions.downloads import reviewer_files


def create_queue_reason_field() -> serializers.ChoiceField:
    help_text = "Why it needs a staff grade regardless of the check budget, or null."
    return serializers.ChoiceField(QueueReason.values, allow_null=True, help_text=help_text)


class LevelSerializer(Shape):
    points = serializers.FloatField()
    name = serializers.CharField()
    description = serializers.CharField()


class CriterionSerializer(Shape):
    id = serializers.IntegerField()
    title = serializers.CharField()
    description = serializers.CharField()
    top = serializers.FloatField()
    weight = serializers.FloatField()
    levels = LevelSerializer(many=True)


class RubricSerializer(Shape):
    top = serializers.FloatField(help_text="Grades run from 0 to this.")
    min_feedback = serializers.IntegerField(help_text="The fewest characters, over all of a review's comments.")
    criteria = CriterionSerializer(many=True, help_text="Empty when the work gets one grade.")


class ScoreSerializer(Shape):
    criterion = serializers.IntegerField(source="criterion.pk")
    title = serializers.CharField(source="criterion.title")
    points = serializers.FloatField(allow_null=True)
    comment = serializers.CharField()


class AnonymousFileSerializer(Shape):
    name = serializers.CharField()
    size = serializers.IntegerField(allow_null=True)
    state = serializers.CharField(help_text="waiting, ready or withheld. Only a ready file can be downloaded.")
    url = serializers.CharField()


class AnonymousSubmissionSerializer(Shape):
    text = serializers.CharField()
    files = AnonymousFileSerializer(many=True)


class ReviewSerializer(Shape):
    id = serializers.UUIDField()
    state = one_of(Review.State)
    grade = serializers.FloatField(allow_null=True)
    scores = ScoreSerializer(source="marks", many=True)
    comment = serializers.CharField(source="overall_comment")
    rank = serializers.IntegerField(allow_null=True)
    decline_reason = serializers.CharField()


class OwnReviewSerializer(ReviewSerializer):
    assignment = serializers.UUIDField(source="assignment_id")
    number = serializers.IntegerField()
    rubric = serializers.SerializerMethodField()
    submission = serializers.SerializerMethodField()

    @extend_schema_field(RubricSerializer)
    def get_rubric(self, review: Review) -> dict[str, Any]:
        assignment = review.assignment
        rubric = assignment.rubric
        shown = {"top": assignment.top, "min_feedback": rubric.min_feedback, "criteria": shown_criteria(rubric)}
        return RubricSerializer(shown).data

    @extend_schema_field(AnonymousSubmissionSerializer)
    def get_submission(self, review: Review) -> dict[str, Any]:
        if review.state == Review.State.WITHDRAWN:
            return {"text": "", "files": []}
        files = [
            {
                "name": file.name,
                "size": file.size,
                "state": file.state,
                "url": self.context["request"].build_absolute_uri(
                    reverse("api-reviewed-file", args=[review.pk, file.position])
                ),
            }
            for file in reviewer_files(review.version)
        ]
        return {"text": review.version.text, "files": files}


class StaffReviewSerializer(ReviewSerializer):
    submission = serializers.CharField(source="submission_id")
    reviewer = serializers.CharField(source="reviewer_login")
    authors = serializers.ListField(child=serializers.CharField())
    finished_at = serializers.DateTimeField(allow_null=True)
    rating = serializers.IntegerField(allow_null=True)
    is_helpful = serializers.BooleanField()
    report = serializers.CharField(help_text="Why an author asked staff to look at it.")
    is_hidden = serializers.BooleanField(allow_null=True, help_text="Null until staff decide.")
    decline_accepted = serializers.BooleanField()


class LineCommentSerializer(Shape):
    file = serializers.IntegerField(source="position", help_text="Its place among the files; 0 is the text.")
    member = serializers.IntegerField(help_text="Which file in that zip, or 0.")
    first = serializers.IntegerField()
    last = serializers.IntegerField()
    where = serializers.CharField()
    quote = serializers.CharField()
    text = serializers.CharField()


class SignedLineCommentSerializer(LineCommentSerializer):
    by = serializers.CharField(help_text="For an author, only “Reviewer 1” and so on.")
