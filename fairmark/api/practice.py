from typing import Any
from uuid import UUID

from django.urls import reverse
from rest_framework import serializers

from fairmark.api.operations import ApiRequest, operation, sent
from fairmark.api.paging import page
from fairmark.api.review_shapes import ScoreSerializer
from fairmark.api.scoring import ScoredBody, as_scoring, valid_scoring
from fairmark.api.shapes import CautionsSerializer, Shape
from fairmark.courses.policy import ANYONE, STAFF, STUDENTS, Seat, seat_or_404
from fairmark.courses.rubrics import overall_words, shown_criteria
from fairmark.courses.scoring import marks_of
from fairmark.drafts.services import draft_spend
from fairmark.practice import services
from fairmark.practice.forms import AttemptForm, SampleForm, SampleGradeForm
from fairmark.practice.models import Attempt, Sample
from fairmark.practice.policy import sample_or_404
from fairmark.submissions.selectors import work_is_final


class VerdictSerializer(Shape):
    grade = serializers.FloatField()
    scores = ScoreSerializer(many=True)
    comment = serializers.CharField()


class SampleSerializer(Shape):
    id = serializers.IntegerField()
    text = serializers.CharField()
    file = serializers.CharField(allow_null=True, help_text="Where to download it.")
    staff = VerdictSerializer(allow_null=True, help_text="For a student, once they have given their own.")
    own = VerdictSerializer(allow_null=True)


class SampleBody(ScoredBody):
    form = SampleForm


class SampleGradeBody(ScoredBody):
    form = SampleGradeForm


class AttemptBody(ScoredBody):
    form = AttemptForm
    comment = serializers.CharField(required=False, allow_blank=True)


@operation(lists=SampleSerializer)
def listing(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """The samples to practise on. Students get none while their own work can still change."""
    seat = seat_or_404(request.user, assignment_id, ANYONE)
    samples = seat.assignment.samples
    may_see = seat.member.is_staff or work_is_final(seat, request.received_at)
    return page(request, samples.all() if may_see else samples.none(), lambda found: _shown(request, seat, found))


@operation(takes=SampleBody, gives=CautionsSerializer, status=201)
def add(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Staff: add a sample, with its grade."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    data = as_scoring(sent(request), seat.assignment.rubric)
    form = SampleForm(data, files=request.FILES, assignment=seat.assignment)
    work = valid_scoring(form)
    return {"cautions": services.sample_add(seat, text=work["text"], upload=work["upload"], **form.grading())}


@operation(takes=SampleGradeBody)
def regrade(request: ApiRequest, assignment_id: UUID, sample_id: int) -> None:
    """Staff: change a sample's grade and reasons."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    sample = sample_or_404(seat, sample_id, request.received_at)
    form = SampleGradeForm(as_scoring(sent(request), seat.assignment.rubric), assignment=seat.assignment)
    valid_scoring(form)
    services.sample_regrade(seat, sample, **form.grading())


@operation()
def remove(request: ApiRequest, assignment_id: UUID, sample_id: int) -> None:
    """Staff: remove a sample, and the reviews of it."""
    seat = seat_or_404(request.user, assignment_id, STAFF)
    services.sample_remove(seat, sample_or_404(seat, sample_id, request.received_at))


@operation(takes=AttemptBody, gives=SampleSerializer)
def practise(request: ApiRequest, assignment_id: UUID, sample_id: int) -> dict[str, Any]:
    """Students: review a sample, and see what staff gave it. The first attempt stands."""
    seat, now = seat_or_404(request.user, assignment_id, STUDENTS), request.received_at
    sample = sample_or_404(seat, sample_id, now)
    form = AttemptForm(as_scoring(sent(request), seat.assignment.rubric), assignment=seat.assignment)
    comment = valid_scoring(form)["comment"]
    services.attempt_submit(
        seat, sample, points=form.given_points(), comments=form.given_comments(), comment=comment, now=now
    )
    draft_spend(seat, f"practice {sample.pk}")
    return _shown(request, seat, [sample])[0]


def _shown(request: ApiRequest, seat: Seat, samples: list[Sample]) -> list[dict[str, Any]]:
    criteria = shown_criteria(seat.assignment.rubric)
    attempts = {one.sample_id: one for one in Attempt.objects.filter(sample__in=samples, student=seat.member)}

    def verdict(scored: Sample | Attempt, comment: str) -> dict[str, Any]:
        return {"grade": scored.grade, "scores": marks_of(criteria, scored.points, scored.comments), "comment": comment}

    def one_shown(sample: Sample) -> dict[str, Any]:
        own, path = attempts.get(sample.pk), reverse("api-sample-file", args=[seat.assignment.pk, sample.pk])
        return {
            "id": sample.pk,
            "text": sample.text,
            "file": request.build_absolute_uri(path) if sample.file else None,
            "staff": verdict(sample, sample.reasons) if own or seat.member.is_staff else None,
            "own": verdict(own, overall_words(own.comment, own.comments)) if own else None,
        }

    return list(map(one_shown, samples))
