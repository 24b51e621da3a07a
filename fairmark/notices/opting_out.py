"""The link at the foot of course mail. An instructor can send that mail anywhere, so it acts on one place alone."""

from django.core.signing import Signer
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.crypto import constant_time_compare

from fairmark.courses.models import Enrolment
from fairmark.notices.models import OptOut
from fairmark.notices.recipients import address_of


def opt_out_code(place: Enrolment) -> str:
    return Signer(salt="opt out of mail").signature(f"{place.pk} {address_of(place)}")


def signed_place_or_404(place_id: int, code: str) -> Enrolment:
    place = get_object_or_404(Enrolment.objects.select_related("course", "user"), pk=place_id)
    if not constant_time_compare(code, opt_out_code(place)):
        raise Http404
    return place


def opt_out_set(place: Enrolment, *, is_out: bool) -> None:
    if is_out:
        OptOut.objects.update_or_create(place=place, defaults={"address": address_of(place)})
    else:
        OptOut.objects.filter(place=place).delete()
