"""From an accepted launch to a page of the course, in the browser that began it and in a tab of its own."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from fairmark.accounts.http import Request
from fairmark.accounts.models import User
from fairmark.accounts.signing_in import SIGNED_OUT, sign_in
from fairmark.common.errors import Refused
from fairmark.courses.forms import CourseForm
from fairmark.courses.models import Role
from fairmark.lti.arriving import NeedsProof, member_note, place_take, require_open_place
from fairmark.lti.forms import ExistingCourseForm
from fairmark.lti.identities import account_connect, account_create, user_of
from fairmark.lti.launches import launch_finish, launch_spend_sign_in, message_in, open_launch
from fairmark.lti.linking import (
    assignment_in,
    column_note,
    link_create,
    link_of,
    link_refresh,
    linkable_courses,
    may_create_course,
)
from fairmark.lti.message import Message
from fairmark.lti.models import Launch, Link
from fairmark.lti.views.launching import COOKIE

_CONNECTING = "lti_connecting"
type Step = Callable[[Request, Launch, Message], HttpResponse]


def _step(view: Step) -> Callable[[Request, str], HttpResponse]:
    """The cookie shows that this browser began the launch, so nobody can be slipped into another's account."""

    @wraps(view)
    def checked(request: Request, nonce: str) -> HttpResponse:
        launch = open_launch(nonce, "browser", request.COOKIES.get(COOKIE, ""), now=request.received_at)
        if launch is None:
            return _gone(request)
        try:
            return view(request, launch, message_in(launch))
        except Refused as refusal:
            context = {"launch": launch, "reason": str(refusal), "may_connect": isinstance(refusal, NeedsProof)}
            return render(request, "lti/stopped.html", context, status=403)

    return login_not_required(checked)


@_step
def enter(request: Request, launch: Launch, message: Message) -> HttpResponse:
    platform, now = launch.platform, request.received_at
    link, user = link_of(platform, message), user_of(platform, message.subject)
    if link is None and message.role is not Role.INSTRUCTOR:
        raise Refused(_("Your instructor has not set up Fairmark for this course yet. Please try again later."))
    if user is None:
        if message.role is not Role.STUDENT and request.method != "POST":
            return render(request, "lti/welcome.html", {"launch": launch, "message": message})
        if link:
            require_open_place(link, member_note(link, message, now=now))
        user = account_create(platform, message)
    if not user.is_active:
        raise Refused(_("Your Fairmark account is locked. The site's administrator can unlock it."))
    may_sign_in = launch_spend_sign_in(launch)
    if request.user != user:
        return sign_in(request, user, then=request.path) if may_sign_in else _gone(request)
    return _arrive(request, launch, message, link) if link else _link_page(request, launch, message)


@_step
def connect(request: Request, launch: Launch, message: Message) -> HttpResponse:
    """Ties the launch to an account. A sign-in that someone left open is no proof, so it asks for a new one."""
    noted = request.session.get(_CONNECTING, {})
    if request.method == "POST" and "confirm" not in request.POST:
        is_theirs = request.user == user_of(launch.platform, message.subject)
        noted = {"nonce": launch.nonce, "former_id": request.user.pk if is_theirs else None}
        auth.logout(request)
        request.session.update({_CONNECTING: noted, SIGNED_OUT: True})
    if noted.get("nonce") != launch.nonce:
        return redirect("lti-enter", launch.nonce)
    if not isinstance(request.user, User):
        return redirect_to_login(request.path)
    if request.method != "POST":
        return render(request, "lti/connect.html", {"launch": launch, "message": message})
    account_connect(launch.platform, message.subject, request.user, former_id=noted["former_id"])
    del request.session[_CONNECTING]
    return redirect("lti-enter", launch.nonce)


def _link_page(request: Request, launch: Launch, message: Message) -> HttpResponse:
    platform, user, courses = launch.platform, request.user, linkable_courses(request.user)
    existing = ExistingCourseForm(request.POST if "course" in request.POST else None, courses)
    new = CourseForm(request.POST if "title" in request.POST else None, initial={"title": message.title})
    for form in (existing, new):
        if form.is_valid():
            link_create(platform, message, user, now=request.received_at, **form.cleaned_data)
            return redirect("lti-enter", launch.nonce)
    context: dict[str, Any] = {
        "launch": launch,
        "message": message,
        "existing": existing if courses else None,
        "new": new if may_create_course(platform, user) else None,
        "may_connect": user.lms_identities.filter(made_the_account=True).exists(),
    }
    return render(request, "lti/link.html", context)


def _arrive(request: Request, launch: Launch, message: Message, link: Link) -> HttpResponse:
    now = request.received_at
    link_refresh(link, message)
    place = place_take(link, member_note(link, message, now=now), request.user, now=now)
    assignment = assignment_in(link, message.assignment_id)
    if assignment:
        column_note(link, assignment, message, now=now)
    elif message.assignment_id and place.is_instructor:
        messages.warning(
            request,
            _("That link is to another course's assignment. Choose it again in %(lms)s.") % {"lms": link.platform},
        )
    launch_finish(launch)
    response = redirect("assignment", assignment.pk) if assignment else redirect("course", link.course_id)
    response.delete_cookie(COOKIE, path=reverse("lti-enter", args=[launch.nonce]))
    return response


def _gone(request: Request) -> HttpResponse:
    return render(request, "lti/gone.html", status=404)
