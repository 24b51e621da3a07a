from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.forms import ChangePasswordForm, TokenForm
from fairmark.accounts.http import Request
from fairmark.accounts.limits import with_retry_after
from fairmark.accounts.models import SecondFactor, User
from fairmark.accounts.second_factor import may_have_second_factor
from fairmark.accounts.signing_in import stay_signed_in
from fairmark.accounts.tokens import token_create
from fairmark.common.forms import posted, refusals_shown_in


def account(request: Request) -> HttpResponse:
    user, secret = request.user, None
    places = user.enrolments.filter(dropped_at=None).order_by("-course__created_at")
    courses = dict(places.values_list("course", "course__title"))
    form = TokenForm(posted(request), courses)
    if form.is_valid():
        with refusals_shown_in(form):
            secret = token_create(user=user, name=form.cleaned_data["name"], **form.scope(request.received_at))
            form = TokenForm(None, courses)
    context = {
        "form": form,
        "secret": secret,
        "tokens": [(token, token.course_id and courses.get(token.course_id)) for token in user.tokens.order_by("-pk")],
        "factor": SecondFactor.objects.filter(user=user).first(),
        "is_connected": settings.OIDC and _is_connected(user, settings.OIDC.issuer),
        "may_have_factor": may_have_second_factor(user),
    }
    return render(request, "accounts/account.html", context)


def _is_connected(user: User, issuer: str) -> bool:
    return any(link.issuer.rstrip("/") == issuer.rstrip("/") for link in user.provider_links.all())


def password_change(request: Request) -> HttpResponse:
    if not settings.PASSWORDS:
        return render(request, "accounts/no_passwords.html")
    form = ChangePasswordForm(request.user, posted(request))
    if form.is_valid():
        form.save()
        messages.success(request, _("Your password has been changed."))
        response = redirect("account")
        stay_signed_in(request, response, request.user)
        return response
    return with_retry_after(render(request, "accounts/password.html", {"form": form}), form)


@require_POST
def token_revoke(request: Request, token_id: int) -> HttpResponse:
    get_object_or_404(request.user.tokens, pk=token_id).delete()
    messages.success(request, _("The token no longer works."))
    return redirect("account")
