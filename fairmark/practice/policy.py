from datetime import datetime

from django.http import Http404
from django.shortcuts import get_object_or_404

from fairmark.courses.policy import Seat
from fairmark.practice.models import Sample
from fairmark.submissions.selectors import work_is_final


def sample_or_404(seat: Seat, sample_id: int, now: datetime) -> Sample:
    """A student sees no sample while their own work can still change."""
    if not seat.member.is_staff and not work_is_final(seat, now):
        raise Http404
    return get_object_or_404(seat.assignment.samples, pk=sample_id)
