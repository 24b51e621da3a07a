from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from fairmark.api.operations import ApiRequest, operation, sent
from fairmark.api.paging import page
from fairmark.api.shapes import JobSerializer, Shape
from fairmark.courses.policy import STAFF, seat_or_404
from fairmark.grading.models import Run
from fairmark.grading.runs import run_request_by


class RunChoice(Shape):
    method = serializers.CharField(required=False, allow_null=True, help_text="By default, the assignment's.")


class RunSerializer(JobSerializer):
    id = serializers.UUIDField()
    assignment = serializers.UUIDField(source="assignment_id")
    method = serializers.CharField()
    created_at = serializers.DateTimeField()


@operation(lists=RunSerializer)
def listing(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Staff: the runs, newest first."""
    runs = seat_or_404(request.user, assignment_id, STAFF).assignment.runs
    return page(request, runs.select_related("job"), by="-created_at")


@operation(takes=RunChoice, gives=RunSerializer, status=201)
def start(request: ApiRequest, assignment_id: UUID) -> Run:
    """Staff: queue a computation of the grades. Students see nothing of it until it is published."""
    return run_request_by(seat_or_404(request.user, assignment_id, STAFF), **sent(request), now=request.received_at)


@operation(gives=RunSerializer)
def read(request: ApiRequest, run_id: UUID) -> Run:
    """Staff: how far a run has got."""
    run = get_object_or_404(Run.objects.select_related("job"), pk=run_id)
    seat_or_404(request.user, run.assignment_id, STAFF)
    return run
