"""Importing a class list: sending it, and the preview that confirms it."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from fairmark.accounts.http import Request
from fairmark.common.errors import Refused
from fairmark.common.forms import posted, refusals_shown_in
from fairmark.common.http import page_of, search_words
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import INSTRUCTORS, member_or_404
from fairmark.rosters.forms import UploadForm
from fairmark.rosters.importing import roster_import, upload_create
from fairmark.rosters.matching import Doubt
from fairmark.rosters.models import RosterUpload
from fairmark.rosters.plan import Plan
from fairmark.rosters.previews import preview_store, reading_of, rows_of, stored_reading

FIRST_ROWS = 20  # of each part but the one that is being paged through


def upload(request: Request, course_id: UUID) -> HttpResponse:
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    form = UploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_shown_in(form):
            sent = upload_create(member.course, **form.content())
            reading = reading_of(sent, QueryDict())
            with transaction.atomic():
                preview_store(sent, reading)
            return redirect("roster-preview", course_id, sent.pk)
    return render(request, "rosters/upload.html", {"member": member, "course": member.course, "upload_form": form})


def preview(request: Request, course_id: UUID, upload_id: UUID) -> HttpResponse:
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    sent = member.course.roster_uploads.defer("data").filter(pk=upload_id).first()
    if sent is None:
        messages.info(request, _("That class list has been imported or discarded already."))
        return redirect("people", course_id)
    if request.method != "POST":
        return _shown(request, member, sent)
    if "discard" in request.POST:
        sent.delete()
        return redirect("people", course_id)
    reading = reading_of(sent, request.POST)
    if "confirm" in request.POST and reading.form.is_valid() and not reading.fault:
        key, choices = request.POST["confirm"], reading.form.choices()
        try:
            done = roster_import(sent, reading.people, choices, previewed_key=key, now=request.received_at)
        except Refused as refusal:
            messages.error(request, str(refusal))
        else:
            messages.success(request, _in_words(done))
            return redirect("people", course_id)
    with transaction.atomic():  # or a quick second choice could put its rows under this one's Import button
        preview_store(sent, reading)
        return _shown(request, member, sent)


def _shown(request: Request, member: Enrolment, sent: RosterUpload) -> HttpResponse:
    reading, words = stored_reading(sent), search_words(request)
    parts: dict[str, dict[str, Any]] = {}
    for name, count in sent.summary.get("counts", {}).items():
        rows = rows_of(sent, name, words)
        if name == request.GET.get("show"):
            page = page_of(request, rows)
            parts[name] = {"name": name, "count": count, "rows": page, "page": page}
        else:
            found = rows.count() if words else count
            parts[name] = {"name": name, "count": count, "rows": rows[:FIRST_ROWS], "found": found}
            parts[name]["has_more"] = found > FIRST_ROWS
    questions = [reading.form[doubt] for doubt in Doubt if doubt in parts]
    context = {
        "member": member,
        "course": member.course,
        "roster": reading.outline,
        "form": reading.form,
        "summary": sent.summary,
        "parts": parts,
        "questions": [(field, parts[field.name], not field.value()) for field in questions],
        # A tick that is on another page must still be sent.
        "unseen_ticks": reading.form.left_out - {row.get("key") for part in parts.values() for row in part["rows"]},
    }
    return render(request, "rosters/preview.html", context)


def _in_words(plan: Plan) -> str:
    added, changed, restored, dropped = len(plan.added), len(plan.changed), len(plan.restored), len(plan.dropped)
    counts = [
        (ngettext("%(count)s added", "%(count)s added", added), added),
        (ngettext("%(count)s changed", "%(count)s changed", changed), changed),
        (ngettext("%(count)s restored", "%(count)s restored", restored), restored),
        (ngettext("%(count)s dropped", "%(count)s dropped", dropped), dropped),
    ]
    return _("Imported: %(counts)s.") % {"counts": ", ".join(text % {"count": n} for text, n in counts if n)}
