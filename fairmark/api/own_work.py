from typing import Any
from uuid import UUID

from django.http import Http404
from django.urls import reverse
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.response import Response

from fairmark.api.bodies import Body, as_posted, valid
from fairmark.api.operations import ApiRequest, operation, sent
from fairmark.api.review_shapes import ScoreSerializer
from fairmark.api.scoring import ScoredBody, as_scoring, valid_scoring
from fairmark.api.shapes import Shape, one_of, texts
from fairmark.api.uploads import PendingSubmissionSerializer
from fairmark.common.errors import Invalid
from fairmark.courses.policy import STUDENTS, Seat, seat_or_404
from fairmark.drafts.services import draft_spend
from fairmark.selfassessment.forms import SelfAssessmentForm
from fairmark.selfassessment.models import SelfAssessment
from fairmark.selfassessment.selectors import own_assessment
from fairmark.selfassessment.services import self_assessment_save
from fairmark.submissions.anonymity import anonymity_of
from fairmark.submissions.draft_state import DRAFT_NAME, reopen_draft
from fairmark.submissions.forms import SubmissionForm
from fairmark.submissions.lateness import get_late_penalty
from fairmark.submissions.limits import FILE_LIMITS
from fairmark.submissions.models import Copy, File, PendingSubmission, Version
from fairmark.submissions.selectors import own_version
from fairmark.workflows.extensions import extension_finish
from fairmark.workflows.handing_in import submit_draft


class FileSerializer(Shape):
    id = serializers.IntegerField()
    key = serializers.CharField(help_text="The same in every version that has the file.")
    name = serializers.CharField()
    size = serializers.IntegerField()
    url = serializers.SerializerMethodField(help_text="The original. With `copy/` added, what reviewers get.")
    state = one_of(Copy.State, source="copy.state", help_text="Of the copy for reviewers.")
    warnings = texts(source="copy.warnings")
    changes = texts(source="copy.changes")

    def get_url(self, file: File) -> str:
        request = self.context["request"]
        path = reverse("api-original-file", args=[request.resolver_match.kwargs["assignment_id"], file.pk])
        return str(request.build_absolute_uri(path))


class VersionSerializer(Shape):
    number = serializers.IntegerField()
    receipt = serializers.CharField()
    received_at = serializers.DateTimeField()
    is_late = serializers.BooleanField()
    late_penalty = serializers.SerializerMethodField(help_text="In points, as extensions and waivers now stand.")
    text = serializers.CharField()
    files = FileSerializer(many=True)

    def get_late_penalty(self, version: Version) -> float:
        return float(get_late_penalty(version))


class OwnWorkSerializer(VersionSerializer):
    text_warning = serializers.CharField(help_text="If the text seems to name its authors.")

    def get_late_penalty(self, version: Any) -> float:
        return super().get_late_penalty(version["version"])


class Work(Body):
    """The whole of the new version."""

    form = SubmissionForm
    without = ("seen",)
    uploads = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True), required=False, help_text=FILE_LIMITS
    )
    kept = texts(required=False, help_text="The `key` of each file of the present version that stays.")
    files = texts(required=False, help_text="The `reference` of each draft file to submit; it may still be uploading.")


class SelfAssessmentSerializer(Shape):
    student = serializers.CharField(source="student.login")
    grade = serializers.FloatField()
    scores = ScoreSerializer(source="marks", many=True)
    comment = serializers.CharField()


class SelfAssessmentBody(ScoredBody):
    form = SelfAssessmentForm


@operation(gives=OwnWorkSerializer)
def read(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Students: what you or your team handed in."""
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    return _shown(seat, own_version(seat))


@operation(takes=Work, gives=OwnWorkSerializer, other_answers=((202, PendingSubmissionSerializer),))
def hand_in(request: ApiRequest, assignment_id: UUID) -> dict[str, Any] | Response:
    """Students: hand in your work, or replace it. Sending the same again adds nothing.

    The status is 202 if one of `files` is incomplete. The version is then created when the last chunk arrives.
    """
    seat, body = seat_or_404(request.user, assignment_id, STUDENTS), sent(request)
    form = SubmissionForm(as_posted(body), request.FILES, current=own_version(seat))
    if body.get("kept") and "kept" not in form.fields:
        raise Invalid(_("You have no files to keep."), field="kept")
    valid(form)
    result = submit_draft(seat, **form.work(), now=request.received_at)
    if isinstance(result, PendingSubmission):
        return Response(PendingSubmissionSerializer(result).data, 202)
    draft_spend(seat, DRAFT_NAME)
    reopen_draft(seat, now=request.received_at)
    return _shown(seat, result)


@operation()
def finish(request: ApiRequest, assignment_id: UUID) -> None:
    """Students: give up the rest of your extension, so that your work can be reviewed and you can review."""
    extension_finish(seat_or_404(request.user, assignment_id, STUDENTS), now=request.received_at)


@operation(gives=SelfAssessmentSerializer)
def assessment(request: ApiRequest, assignment_id: UUID) -> SelfAssessment:
    """Students: your self-assessment."""
    return _assessment_or_404(request, seat_or_404(request.user, assignment_id, STUDENTS))


@operation(takes=SelfAssessmentBody, gives=SelfAssessmentSerializer)
def assess(request: ApiRequest, assignment_id: UUID) -> SelfAssessment:
    """Students: assess your own work. It counts toward no grade."""
    seat = seat_or_404(request.user, assignment_id, STUDENTS)
    form = SelfAssessmentForm(as_scoring(sent(request), seat.assignment.rubric), assignment=seat.assignment, given=None)
    comment, now = valid_scoring(form)["comment"], request.received_at
    self_assessment_save(
        seat, points=form.given_points(), criterion_comments=form.given_comments(), comment=comment, now=now
    )
    return _assessment_or_404(request, seat)


def _assessment_or_404(request: ApiRequest, seat: Seat) -> SelfAssessment:
    own = own_assessment(seat, own_version(seat), request.received_at)
    if own is None or own.given is None:
        raise Http404
    return own.given


def _shown(seat: Seat, version: Version | None) -> dict[str, Any]:
    anonymity = anonymity_of(seat, version)
    if version is None or anonymity is None:
        raise Http404
    return vars(version) | vars(anonymity) | {"receipt": version.receipt, "version": version}
