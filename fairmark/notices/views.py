from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.formats import number_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from fairmark.accounts.http import Request
from fairmark.accounts.models import User
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.forms import cleaned_or_refused
from fairmark.courses.policy import INSTRUCTORS, member_or_404
from fairmark.mail.models import Preferences
from fairmark.notices import invitations, opting_out, preferences
from fairmark.notices.calendar import calendar_of
from fairmark.notices.preferences import MailForm
from fairmark.notices.recipients import has_opted_out


@require_POST
def invite(request: Request, course_id: UUID) -> HttpResponse:
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    queued, held = invitations.invitations_send(member, again="again" in request.POST, now=request.received_at)
    if queued:
        news = ngettext("%(count)d invitation is on its way.", "%(count)d invitations are on their way.", queued)
        messages.success(request, news % {"count": queued})
    if held:
        news = ngettext("%(count)d must wait until tomorrow.", "%(count)d must wait until tomorrow.", held)
        why = _(
            "In a day, your courses can send %(in_all)s invitations, and one address can get %(to_one)d. "
            "You can still hand out the links yourself."
        ) % {
            "in_all": number_format(invitations.MAX_FOR_AN_INSTRUCTOR_A_DAY, force_grouping=True),
            "to_one": invitations.MAX_FOR_AN_ADDRESS_A_DAY,
        }
        messages.error(request, " ".join([news % {"count": held}, why]))
    if not queued and not held:
        messages.info(request, _("There is nobody else to email just now."))
    return redirect("people", course_id)


@require_POST
@serialize_edits
def choose_mail(request: Request) -> HttpResponse:
    initial = preferences.get_mail_choices(Preferences.objects.filter(user=request.user).first())
    preferences.mail_choose(request.user, **cleaned_or_refused(MailForm(request.POST, initial=initial)))
    messages.success(request, _("Your choice of emails has been saved."))
    return redirect("account")


@login_not_required
@csrf_exempt  # the signed link is the proof, and a mail program's one-click request has no cookie
def opt_out(request: HttpRequest, place_id: int, code: str) -> HttpResponse:
    """Mail scanners follow links, so a GET changes nothing. RFC 8058 forbids a redirect after the POST."""
    place = opting_out.signed_place_or_404(place_id, code)
    if request.method == "POST":
        opting_out.opt_out_set(place, is_out="resume" not in request.POST)
        place.refresh_from_db()
    return render(request, "notices/opt_out.html", {"title": place.course.title, "is_out": has_opted_out(place)})


@require_POST
def calendar_link(request: Request) -> HttpResponse:
    shown, is_wanted = request.POST.get("shown", "").replace("\0", ""), "off" not in request.POST
    if not preferences.calendar_replace(request.user, shown=shown, is_wanted=is_wanted):
        messages.info(request, _("Your calendar link had changed already. This is how it stands now."))
    elif shown:
        messages.success(request, _("The old calendar link no longer works."))
    return redirect("account")


@login_not_required
@require_safe
def calendar(request: HttpRequest, code: str) -> HttpResponse:
    user = get_object_or_404(User, preferences__calendar_code=code, is_active=True)
    return HttpResponse(calendar_of(user, request, timezone.now()), content_type="text/calendar; charset=utf-8")
