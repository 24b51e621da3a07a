from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from rest_framework import serializers

from fairmark.api.bodies import Confirmation
from fairmark.api.grades import OutcomeSerializer
from fairmark.api.operations import ApiRequest, operation, sent
from fairmark.api.paging import page, page_by_student
from fairmark.api.shapes import MemberSerializer, Shape, number, one_of
from fairmark.common.errors import Refused
from fairmark.courses.policy import INSTRUCTORS, seat_or_404
from fairmark.grading import publishing
from fairmark.grading.changes import Aspect
from fairmark.grading.models import Publication


class GradeChangeSerializer(Shape):
    student = MemberSerializer(source="after.student")
    before = OutcomeSerializer(allow_null=True)
    after = OutcomeSerializer()
    top_before = number("before.publication.top", "The scale of `before`.")
    top_after = serializers.FloatField(source="max_grade")
    moves = number(help_text="The difference in the final grade, on the scale of `after`.")
    aspects = serializers.ListField(child=one_of(Aspect), help_text="What the student would see change.")


class LevelUncertaintySerializer(Shape):
    check_count = serializers.IntegerField(help_text="Submissions that both staff and peers graded.")
    unchecked_count = serializers.IntegerField(help_text="Submissions that have their grade from peers.")
    margin = serializers.FloatField(
        help_text="Nine times in ten, their average is this close to the staff's. On the assignment's scale."
    )
    needs_checks = serializers.BooleanField(help_text="There are few spot checks. Take more from `checks/next/`.")


class PreviewSerializer(Shape):
    key = serializers.CharField(source="draft.key", help_text="Send it to publish exactly these grades.")
    run = serializers.UUIDField(source="draft.run.pk")
    obstacle = serializers.CharField(allow_null=True, help_text="Why they cannot be published yet.")
    is_published = serializers.BooleanField()
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Students by status.")
    average = number()
    changed = serializers.IntegerField(source="changed.count", help_text="How many would see any change.")
    changes_letters = serializers.BooleanField(help_text="Students would see other letter thresholds.")
    changes_curve = serializers.BooleanField(help_text="Students would see other curve points.")
    level_uncertainty = LevelUncertaintySerializer(allow_null=True, help_text="Null if staff graded everything.")


class PublicationSerializer(Shape):
    number = serializers.IntegerField()
    run = serializers.UUIDField(source="run_id")
    top = serializers.FloatField()
    published_at = serializers.DateTimeField()


@operation(gives=PreviewSerializer)
def preview(request: ApiRequest, assignment_id: UUID) -> publishing.Preview:
    """Instructors: what publishing now would do."""
    return _preview(request, assignment_id)


@operation(lists=GradeChangeSerializer)
def changes(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Instructors: those who would see their grade, its calculation or a comment on it change."""
    shown = _preview(request, assignment_id)
    return page_by_student(request, shown.changed, shown.changes)


@operation(takes=Confirmation, gives=PublicationSerializer, status=201)
def publish(request: ApiRequest, assignment_id: UUID) -> Publication:
    """Instructors: publish the grades that were previewed."""
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    return publishing.publish(seat, previewed_key=sent(request)["key"], now=request.received_at)


@operation(lists=PublicationSerializer)
def listing(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Instructors: the publications so far."""
    return page(request, seat_or_404(request.user, assignment_id, INSTRUCTORS).assignment.publications.all())


def _preview(request: ApiRequest, assignment_id: UUID) -> publishing.Preview:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    if shown := publishing.preview_of(seat.assignment, now=request.received_at):
        return shown
    raise Refused(_("Grades have not been computed yet."))
