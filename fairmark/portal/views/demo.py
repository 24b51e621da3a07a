from django import forms
from django.contrib import auth, messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.accounts.signing_in import BACKEND
from fairmark.common.errors import Refused
from fairmark.common.forms import cleaned_or_refused
from fairmark.courses.models import Assignment
from fairmark.portal.demo.switching import PARTS, account_for, invented_place


class SwitchForm(forms.Form):
    part = forms.ChoiceField(choices=[(part, part) for part in PARTS])
    assignment = forms.UUIDField(required=False)  # the one on the screen, to see it as the other account does


@require_POST
def switch(request: Request) -> HttpResponse:
    place = invented_place(request.user)
    if place is None:
        raise Http404
    asked = cleaned_or_refused(SwitchForm(request.POST))
    user = account_for(asked["part"], beside=place)
    if user is None:
        raise Refused(_("This demo course has no such account to switch to."))
    # Not `sign_in`, which would note each of them in the browser, in place of the real accounts that it is known for.
    auth.login(request, user, BACKEND)
    messages.success(request, _("You are now %(name)s.") % {"name": user.name})
    if Assignment.objects.filter(pk=asked["assignment"], course=place.course_id).exists():
        return redirect("assignment", asked["assignment"])
    return redirect("home")
