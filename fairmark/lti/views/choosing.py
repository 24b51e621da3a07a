"""Deep linking. It stays in the LMS's frame and signs nobody in: the launch alone entitles the instructor."""

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.common.errors import Refused
from fairmark.common.http import site_link
from fairmark.lti.deep_linking import assignment_place, course_item, response_token
from fairmark.lti.launches import message_in, open_launch, proof
from fairmark.lti.linking import assignment_in, link_of, link_refresh
from fairmark.lti.models import Launch
from fairmark.lti.views.framing import for_the_lms, framed


def choices_page(request: HttpRequest, launch: Launch) -> HttpResponse:
    message = message_in(launch)
    link = link_of(launch.platform, message)
    if link:
        link_refresh(link, message)
    context = {
        "launch": launch,
        "proof": proof(launch.nonce, "choosing"),
        "course": link and link.course,
        "assignments": link.course.assignments.all() if link and not link.course.archived_at else [],
    }
    return framed(request, "lti/choose.html", context, by=launch.platform.origins)


@for_the_lms
@require_POST
def choose(request: HttpRequest) -> HttpResponse:
    now, launch_url = timezone.now(), site_link(request, reverse("lti-launch"))
    launch = open_launch(request.POST.get("launch", ""), "choosing", request.POST.get("proof", ""), now=now)
    if launch is None:
        raise Refused(_("This page has expired. Close it, and choose Fairmark again."))
    message, item = message_in(launch), course_item(launch_url)
    if chosen := request.POST.get("assignment"):
        link = link_of(launch.platform, message)
        assignment = link and not link.course.archived_at and assignment_in(link, chosen)
        if not link or not assignment:
            raise Refused(_("That assignment can no longer be placed. Close this, and choose Fairmark again."))
        item = assignment_place(link, assignment, launch_url)
    context = {"url": message.return_url, "token": response_token(launch.platform, message, item, now=now)}
    return framed(request, "lti/return.html", context, by=launch.platform.origins)
