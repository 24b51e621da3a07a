"""The pages behind a personal link and the join link."""

from collections.abc import Callable

from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from fairmark.accounts.clients import client_of
from fairmark.accounts.forms import AddressForm, ClaimedEmailAccountForm, NewAccountForm, UsernameAccountForm
from fairmark.accounts.limits import DEAD_LINKS, NEW_ACCOUNTS, TooOften, excess_shown_in, spend, with_retry_after
from fairmark.accounts.models import User, normal_login
from fairmark.accounts.signing_in import sign_in
from fairmark.common.forms import posted, refusals_shown_in, sent_form_id
from fairmark.courses.archive import refuse_writes_if_archived
from fairmark.courses.models import Course, Enrolment
from fairmark.courses.services.address_proofs import PARAMETER, needs_proof, proof_request, proven_address
from fairmark.courses.services.invitations import invitation_accept
from fairmark.courses.services.joining import join_request_create


@login_not_required
def invitation(request: HttpRequest, code: str) -> HttpResponse:
    place = Enrolment.objects.select_related("course").filter(invite_code=code).first()
    if place is None:
        return _link_gone(request)
    if place.dropped_at:
        return _no_longer_in(request, place.course)
    if _must_sign_in(request):
        return _sign_in_first(request, place.course)
    form: NewAccountForm
    # A username is also the way in for someone whose mail does not come, or whose address another has taken.
    if place.email and "username" not in request.GET:
        if _must_prove(request, place.course) and _proven(request) != normal_login(place.email):
            return _ask_for_proof(request, place.course, place)
        form = NewAccountForm(posted(request), initial={"name": place.name, "login": place.email})
        form.fields["login"].disabled = True
    else:
        suggested = (place.lms_login or place.email).partition("@")[0].lower()
        form = UsernameAccountForm(posted(request), initial={"name": place.name, "login": suggested})
    return _arrive(request, form, place.course, place, lambda user: invitation_accept(place, user=user))


@login_not_required
def join(request: HttpRequest, code: str) -> HttpResponse:
    course = Course.objects.filter(join_code=code).first()
    if course is None:
        return _link_gone(request)
    if request.user.is_authenticated and (place := course.enrolments.filter(user=request.user).first()):
        return _no_longer_in(request, course) if place.dropped_at else redirect("course", course.pk)
    if _must_sign_in(request):
        return _sign_in_first(request, course)
    address = _proven(request)
    if _must_prove(request, course) and not address:
        return _ask_for_proof(request, course, None)
    form: NewAccountForm
    if address:
        form = NewAccountForm(posted(request), initial={"login": address})
        form.fields["login"].disabled = True
    else:
        form = ClaimedEmailAccountForm(posted(request), form_id=sent_form_id(request))
    return _arrive(request, form, course, None, lambda user: join_request_create(course=course, user=user))


def _link_gone(request: HttpRequest) -> HttpResponse:
    try:
        spend((DEAD_LINKS, client_of(request)), now=timezone.now())
    except TooOften as excess:
        response = render(request, "courses/link_gone.html", status=429)
        response["Retry-After"] = excess.seconds
        return response
    return render(request, "courses/link_gone.html", status=404)


def _no_longer_in(request: HttpRequest, course: Course) -> HttpResponse:
    return render(request, "courses/dropped.html", {"course": course}, status=403)


def _must_sign_in(request: HttpRequest) -> bool:
    return not settings.PASSWORDS and not request.user.is_authenticated


def _sign_in_first(request: HttpRequest, course: Course) -> HttpResponse:
    return render(request, "courses/sign_in_first.html", {"course": course})


def _must_prove(request: HttpRequest, course: Course) -> bool:
    return needs_proof(course) and not request.user.is_authenticated


def _proven(request: HttpRequest) -> str:
    return proven_address(request.path, request.GET.get(PARAMETER, ""))


def _ask_for_proof(request: HttpRequest, course: Course, place: Enrolment | None) -> HttpResponse:
    form, sent_to = (forms.Form if place else AddressForm)(posted(request)), None
    if form.is_valid():
        with refusals_shown_in(form), excess_shown_in(form):
            refuse_writes_if_archived(course)
            address = place.email if place else form.cleaned_data["address"]
            proof_request(course, place, address, client=client_of(request), now=timezone.now())
            sent_to = address
    context = {"course": course, "place": place, "form": form, "sent_to": sent_to}
    return with_retry_after(render(request, "courses/prove_address.html", context), form)


def _arrive(
    request: HttpRequest,
    new_account: NewAccountForm,
    course: Course,
    place: Enrolment | None,
    admit: Callable[[User], None],
) -> HttpResponse:
    """Admit the signed-in user at the press of a button, or a visitor along with a new account."""
    form = forms.Form(posted(request)) if request.user.is_authenticated else new_account
    if form.is_valid():
        with refusals_shown_in(form), excess_shown_in(form):
            refuse_writes_if_archived(course)
            if request.user.is_authenticated:
                admit(request.user)
                return redirect("home")
            spend((NEW_ACCOUNTS, (request.path, client_of(request))), now=timezone.now())
            admit(user := new_account.draft())
            return sign_in(request, user)
    context = {"course": course, "place": place, "form": form}
    return with_retry_after(render(request, "courses/arrive.html", context), form)
