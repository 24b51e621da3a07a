"""Staff read the work, and grade it."""

from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from fairmark.api.bodies import as_posted, valid
from fairmark.api.operations import ApiRequest, chosen, operation, sent
from fairmark.api.own_work import SelfAssessmentSerializer, VersionSerializer
from fairmark.api.paging import Search, page
from fairmark.api.review_shapes import SignedLineCommentSerializer, create_queue_reason_field
from fairmark.api.shapes import MemberSerializer, Row, Shape
from fairmark.checks.penalties import annotate_detected_penalties
from fairmark.common.http import search_words
from fairmark.courses.policy import STAFF, Seat, seat_or_404
from fairmark.reviews.models import Review, StaffGrade
from fairmark.reviews.selectors import annotate_queue_reason, by_authors_named, review_count
from fairmark.reviews.staff_forms import StaffGradeForm
from fairmark.reviews.staff_services import staff_grade_remove, staff_grade_set
from fairmark.selfassessment.selectors import self_assessments_of
from fairmark.submissions.models import Submission
from fairmark.submissions.selectors import submissions_in_sight
from fairmark.viewer.selectors import comments_for_staff


class StaffGradeSerializer(Row):
    is_detected_penalty = serializers.BooleanField(
        read_only=True, help_text="Not marked as a penalty, but treated as one because it is far below the peers' mean."
    )

    class Meta:
        model = StaffGrade
        fields = ["grade", "comment", "is_penalty", "is_detected_penalty", "grader", "graded_at"]


class SubmissionSerializer(Shape):
    id = serializers.CharField()
    authors = MemberSerializer(source="team.students", many=True)
    received_at = serializers.DateTimeField(source="current.received_at")
    is_late = serializers.BooleanField(source="current.is_late")
    is_set_aside = serializers.BooleanField()
    reviews = serializers.IntegerField(source="graded", help_text="Those with a grade.")
    staff_grade = StaffGradeSerializer(allow_null=True)
    queue_reason = create_queue_reason_field()


class WholeSubmissionSerializer(Shape):
    submission = SubmissionSerializer()
    versions = VersionSerializer(many=True, help_text="The newest first.")
    self_assessments = SelfAssessmentSerializer(many=True)
    line_comments = SignedLineCommentSerializer(many=True)


class SubmissionFilters(Search):
    needs_staff = serializers.BooleanField(default=False, help_text="Only work with a queue_reason.")
    is_set_aside = serializers.BooleanField(required=False)


@operation(lists=SubmissionSerializer, filters=SubmissionFilters)
def listing(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Staff: the submissions."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    filters, works = chosen(request), _load_submissions(seat, request.received_at)
    if filters["needs_staff"]:
        works = works.filter(queue_reason__isnull=False)
    if "is_set_aside" in filters:
        works = works.filter(is_set_aside=filters["is_set_aside"])
    works = works.filter(by_authors_named(seat.assignment, search_words(request))).defer("current__text")
    return page(request, works, partial(_annotate_penalties, seat))


@operation(gives=WholeSubmissionSerializer)
def read(request: ApiRequest, assignment_id: UUID, submission_id: int) -> dict[str, Any]:
    """Staff: one submission, with all its versions."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    work = get_object_or_404(_load_submissions(seat, request.received_at), pk=submission_id)
    _annotate_penalties(seat, [work])
    return {
        "submission": work,
        "versions": work.versions.order_by("-number").prefetch_related("files"),
        "self_assessments": self_assessments_of(seat, work),
        "line_comments": comments_for_staff(work.current) if work.current else [],
    }


@operation(takes=StaffGradeForm, gives=StaffGradeSerializer)
def grade(request: ApiRequest, assignment_id: UUID, submission_id: int) -> StaffGrade:
    """Staff: grade the work. This stands in place of what its reviews come to."""
    seat, work = _work(request, assignment_id, submission_id)
    form = StaffGradeForm(as_posted(sent(request)), given=None, work=work)
    staff_grade_set(seat, work, **valid(form), now=request.received_at)
    staff_grade = get_object_or_404(StaffGrade, submission=work)
    annotate_detected_penalties(seat.assignment, [staff_grade])
    return staff_grade


@operation()
def ungrade(request: ApiRequest, assignment_id: UUID, submission_id: int) -> None:
    """Staff: remove the staff grade."""
    staff_grade_remove(*_work(request, assignment_id, submission_id))


def _load_submissions(seat: Seat, now: datetime) -> QuerySet[Any]:
    works = submissions_in_sight(seat).annotate(graded=review_count(Review.State.SUBMITTED))
    works = annotate_queue_reason(works, seat.assignment, now)
    return works.select_related("staff_grade", "team", "current").prefetch_related("team__students")


def _annotate_penalties(seat: Seat, submissions: list[Any]) -> list[Any]:
    annotate_detected_penalties(seat.assignment, [getattr(each, "staff_grade", None) for each in submissions])
    return submissions


def _work(request: ApiRequest, assignment_id: UUID, submission_id: int) -> tuple[Seat, Submission]:
    seat = seat_or_404(request.user, assignment_id, STAFF)
    return seat, get_object_or_404(submissions_in_sight(seat).select_related("team", "current"), pk=submission_id)
