"""What a view needs to keep a draft of its form: `keeps_drafts`, a `FormDraft`, and `drafts/_draft.html`."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required, login_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django_htmx.http import HttpResponseClientRedirect

from fairmark.accounts.http import Request
from fairmark.accounts.rejected_forms import is_owner_signed_out, render_rejected_form
from fairmark.common.errors import Invalid, Refused
from fairmark.courses.policy import Seat
from fairmark.drafts.services import Outdated, Save, draft_hand_in, draft_of, draft_save
from fairmark.drafts.tickets import Ticket, ticket_for, user_mark

type View = Callable[..., HttpResponse]
NO_BASE = 999_999_999  # a revision that no draft has
BASIS = "draft_basis"


@dataclass(frozen=True)
class Extras:
    """Fields that begin with what is stored. A draft restores them only while that is as it was."""

    names: list[str]
    basis: str  # changes whenever what is stored does


class FormDraft:
    """The draft of some of a form's fields."""

    def __init__(
        self,
        request: Request,
        seat: Seat,
        form: forms.BaseForm,
        *,
        name: str,
        fields: list[str],
        extras: Extras | None = None,
    ) -> None:
        self.request, self.form, self.basis = request, form, extras.basis if extras else ""
        more = [*extras.names, BASIS] if extras else []
        self.ticket = ticket_for(request.user, seat, name=name, fields=fields, extras=more, now=request.received_at)
        self.sent = Save.read(request.POST, self.ticket)

    @contextmanager
    def handing_in(self) -> Iterator[None]:
        """Goes around the service. From an older tab it asks once, and afterwards the draft is spent."""
        draft, data = draft_of(self.ticket), self.request.POST
        is_unaware = "draft_base" in data and data.get("draft_told") != str(draft.revision)
        if is_unaware and not self.sent.follows(draft) and not self.sent.repeats(draft):
            raise Refused(" ".join([str(Outdated(draft)), _("To use what is here after all, hand it in again.")]))
        yield
        draft_hand_in(self.ticket, replace(self.sent, base=draft.revision), now=self.request.received_at)

    def shown(self) -> dict[str, Any]:
        """The template's `draft`. A fresh form is filled from the draft, and a refused one is kept as the draft."""
        page: dict[str, Any] = {
            "ticket": self.ticket.signed(),
            "fields": " ".join(self.ticket.fields),
            "extras": " ".join(self.ticket.extras),
            "basis": self.sent.answers.get(BASIS, self.basis),
            "place": self.ticket.secret("draft place"),
            "key": self.ticket.secret("draft key"),
            "tab": secrets.token_hex(8),
        }
        return page | (self._kept() if self.form.is_bound else self._restored())

    def _restored(self) -> dict[str, Any]:
        draft = draft_of(self.ticket)
        is_same_basis = draft.answers.get(BASIS, "") == self.basis
        names = self.ticket.fields + (self.ticket.extras if is_same_basis else [])
        answers = {name: text for name, text in draft.answers.items() if name in names}
        is_restored = bool(answers) and not draft.is_spent
        if is_restored:
            self.form.initial = {**self.form.initial, **answers}
        return {
            "stored": draft,
            "base": draft.revision,
            "is_restored": is_restored,
            "lacks_extras": is_restored and not is_same_basis,
        }

    def _kept(self) -> dict[str, Any]:
        try:
            draft = draft_save(self.ticket, self.sent, now=self.request.received_at)
        except Outdated as outdated:
            return {"base": NO_BASE, "told": outdated.revision, "has_other": True}
        except Invalid:
            draft = draft_of(self.ticket)
            return (
                {"base": draft.revision}
                if draft.is_spent or not draft.answers
                else {"base": NO_BASE, "has_other": True}
            )
        return {"stored": draft, "base": draft.revision}


def keeps_drafts(view: View) -> View:
    """A form that is turned away, for a sign-in that has ended or a stale CSRF token, is kept as its writer's draft.

    If it cannot be stored, `accounts.rejected_forms` keeps it like any form. The view runs only behind both checks.
    """
    guarded = csrf_protect(login_required(view))

    @login_not_required
    @csrf_exempt
    @wraps(view)
    def keeping(request: Request, **arguments: Any) -> HttpResponse:
        ticket = Ticket.read(request.POST.get("draft_ticket", ""))
        if ticket is None:
            return render_rejected_form(request) if is_owner_signed_out(request) else guarded(request, **arguments)
        is_writer = request.user.is_authenticated and user_mark(request.user) == ticket.user_mark
        if is_writer and (response := guarded(request, **arguments)).status_code != 403:
            return response
        return _turned_away(request, ticket, is_signed_in=is_writer)

    return keeping


def _turned_away(request: Request, ticket: Ticket, *, is_signed_in: bool) -> HttpResponse:
    save = Save.read(request.POST, ticket)
    try:
        ticket.require_valid(request.received_at)
        draft_save(ticket, save, now=request.received_at)
    except Refused:
        return render_rejected_form(request)
    kept = _("What you wrote is kept, but attach your files again.") if request.FILES else _("What you wrote is kept.")
    if is_signed_in:
        messages.error(request, " ".join([_("Not handed in yet: the page was out of date."), kept]))
        return _sent_to(request, request.path)
    messages.error(request, " ".join([_("Not handed in yet: you were signed out."), kept, _("Sign in to finish.")]))
    return _sent_to(request, redirect_to_login(request.path).url)


def _sent_to(request: Request, address: str) -> HttpResponse:
    """`upload.js` takes a plain redirect for a hand-in that was made."""
    return HttpResponseClientRedirect(address) if request.htmx else HttpResponseRedirect(address)
