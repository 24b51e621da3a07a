import re

import pyotp
import segno
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from fairmark.accounts.forms import PasswordAndCodeForm
from fairmark.accounts.http import Request
from fairmark.accounts.limits import excess_shown_in, with_retry_after
from fairmark.accounts.models import SecondFactor
from fairmark.accounts.second_factor import (
    code_spend,
    may_have_second_factor,
    recovery_codes_renew,
    second_factor_start,
)
from fairmark.accounts.signing_in import stay_signed_in
from fairmark.common.forms import posted, refusals_shown_in

_OFFERED = "offered authenticator secret"


@never_cache
def two_factor(request: Request) -> HttpResponse:
    form = PasswordAndCodeForm(posted(request), request.user)
    if factor := SecondFactor.objects.filter(user=request.user).first():
        return with_retry_after(_change(request, form, factor), form)
    if not may_have_second_factor(request.user):
        raise Http404
    return with_retry_after(_start(request, form), form)


def _start(request: Request, form: PasswordAndCodeForm) -> HttpResponse:
    user, secret = request.user, request.session.setdefault(_OFFERED, pyotp.random_base32())
    if form.is_valid():
        with refusals_shown_in(form):
            code, password = form.cleaned_data["code"], form.cleaned_data.get("password")
            codes = second_factor_start(user, secret=secret, code=code, password=password, now=request.received_at)
            del request.session[_OFFERED]
            response = render(request, "accounts/recovery_codes.html", {"codes": codes})
            stay_signed_in(request, response, user)
            return response
    address = pyotp.TOTP(secret).provisioning_uri(user.login, issuer_name="Fairmark")
    picture = segno.make(address, micro=False).svg_inline(scale=4, light="#fff", title=_("QR code for your app"))
    context = {"form": form, "picture": picture, "key": " ".join(re.findall("....", secret))}
    return render(request, "accounts/two_factor_start.html", context)


def _change(request: Request, form: PasswordAndCodeForm, factor: SecondFactor) -> HttpResponse:
    wish = request.POST.get("wish")
    if wish and form.is_valid():
        with refusals_shown_in(form), excess_shown_in(form):
            code_spend(request.user, form.cleaned_data["code"], now=request.received_at)
            if wish != "off":
                return render(request, "accounts/recovery_codes.html", {"codes": recovery_codes_renew(request.user)})
            factor.delete()
            messages.success(request, _("Two-factor sign-in is off."))
            return redirect("account")
    return render(request, "accounts/two_factor.html", {"form": form, "factor": factor})
