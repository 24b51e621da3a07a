from uuid import UUID

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from fairmark.accounts.http import Request
from fairmark.common.forms import cleaned_or_refused
from fairmark.common.http import page_of, search_words
from fairmark.common.searching import Folded
from fairmark.common.sorting import sorted_query
from fairmark.courses.policy import INSTRUCTORS, member_or_404
from fairmark.courses.selectors import named, students_of
from fairmark.teams.bars import bar_add, bar_remove, bars_of
from fairmark.teams.forms import PairForm, options_html

MOST_CHOICES = 500  # in a larger class, the two are searched for first
SORTS = {"name": Folded("from_enrolment__name"), "other": Folded("to_enrolment__name")}


def bars(request: Request, course_id: UUID) -> HttpResponse:
    member = member_or_404(request.user, course_id, INSTRUCTORS)
    if request.method == "POST":
        pair = cleaned_or_refused(PairForm(member.course, request.POST))
        withdrawn = bar_add(member, **pair)
        sentences = [_("Neither %(one)s nor %(other)s will be given the other's work.") % pair]
        if withdrawn:
            sentences.append(_("Reviews withdrawn between them: %(count)s.") % {"count": withdrawn})
        messages.success(request, " ".join(sentences))
        return redirect("bars", course_id)
    in_either = (named([word], "from_enrolment__") | named([word], "to_enrolment__") for word in search_words(request))
    pairs, sort = sorted_query(request, bars_of(course_id).filter(Q(*in_either)), SORTS)
    size = students_of(course_id).order_by()[: MOST_CHOICES + 1].count()
    context: dict[str, object] = {
        "member": member,
        "course": member.course,
        "page": page_of(request, pairs),
        "sort": sort,
    }
    context |= {"is_large": size > MOST_CHOICES, "has_two": size > 1}
    if size <= MOST_CHOICES or (search_words(request, "one") and search_words(request, "other")):
        context |= {name: _choices(course_id, search_words(request, name)) for name in ("one", "other")}
    return render(request, "teams/bars.html", context)


@require_POST
def remove(request: Request, course_id: UUID, bar_id: int) -> HttpResponse:
    bar_remove(member_or_404(request.user, course_id, INSTRUCTORS), bar_id)
    messages.success(request, _("The two can review each other again."))
    return redirect("bars", course_id)


def _choices(course_id: UUID, words: list[str]) -> dict[str, object]:
    students = students_of(course_id).filter(named(words)).order_by(Folded("name"), "login")
    found = list(students.values_list("pk", "name", "login")[: MOST_CHOICES + 1])
    options = options_html((pk, f"{name} · {login}" if name else login) for pk, name, login in found[:MOST_CHOICES])
    return {"count": len(found), "options": options, "is_cut_short": len(found) > MOST_CHOICES}
