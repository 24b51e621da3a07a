"""The instructor looks at the teams."""

from collections.abc import Callable
from itertools import chain
from operator import attrgetter
from uuid import UUID

from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from fairmark.accounts.http import Request
from fairmark.common.edit_lock import serialize_edits
from fairmark.common.forms import posted, refusals_shown_in
from fairmark.common.http import csv_download, page_of, search_words
from fairmark.common.sorting import sorted_list
from fairmark.courses.policy import INSTRUCTORS, seat_or_404
from fairmark.courses.selectors import students_of
from fairmark.teams.directory import Directory, Entry, directory_of, lineups_at
from fairmark.teams.forms import NameForm, options_html
from fairmark.teams.moving import obstacle_to_moving, team_rename

LABEL_LENGTH = 40
SORTS: dict[str, Callable[[Entry], object]] = {
    "team": attrgetter("order"),
    "size": lambda one: len(one.people),
    "work": attrgetter("has_work"),
}


def teams(request: Request, assignment_id: UUID) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    directory = directory_of(seat.assignment) if seat.assignment.team_size > 1 else Directory([], [], [])
    kinds = {"alone": directory.alone, "teams": directory.teams, "set-aside": directory.set_aside}
    show = request.GET.get("show") if request.GET.get("show") in kinds else None
    listed = kinds[show] if show else [one for kind in kinds.values() for one in kind]
    if words := search_words(request):
        listed = [one for one in listed if one.has_words(words)]
    listed, sort = sorted_list(request, listed, SORTS, "team")
    page = page_of(request, listed)
    page.object_list = lineups_at(seat.assignment, list(page))
    context = {"seat": seat, "obstacle": obstacle_to_moving(seat.assignment), "show": show, "page": page}
    context |= {**directory._asdict(), "sort": sort, "team_options": _options(directory.teams)}
    return render(request, "teams/teams.html", context)


@serialize_edits
def rename(request: Request, assignment_id: UUID, team_id: int) -> HttpResponse:
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    team = get_object_or_404(seat.assignment.teams.exclude(name=""), pk=team_id)
    form = NameForm(posted(request), initial={"name": team.name})
    if form.is_valid():
        with refusals_shown_in(form):
            team_rename(seat, team, **form.cleaned_data)
            messages.success(request, _("The team has its new name."))
            return redirect("teams", assignment_id)
    return render(request, "teams/rename.html", {"seat": seat, "team": team, "form": form})


def download(request: Request, assignment_id: UUID) -> HttpResponseBase:
    """Everyone, in a file that can be edited and read back."""
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    own = seat.assignment.team_members.filter(student=OuterRef("pk")).exclude(team__name="")
    students = students_of(seat.course.pk).annotate(team=Subquery(own.values("team__name")))
    in_order = students.order_by(Subquery(own.values("team")).asc(nulls_last=True), "name", "pk")
    rows = in_order.values_list("name", "email", "student_id", "lms_login", "lms_id", "section", "team").iterator()
    header = "name", "email", "student_id", "login", "lms_id", "section", "team"
    return csv_download(f"{seat.assignment.title} teams", chain([header], rows))


def _options(teams: list[Entry]) -> str:
    return options_html((one.team, f"{_shortened(one.label)} ({len(one.people)})") for one in teams)


def _shortened(label: str) -> str:
    return label if len(label) <= LABEL_LENGTH else Truncator(label).chars(LABEL_LENGTH)  # which is slow
