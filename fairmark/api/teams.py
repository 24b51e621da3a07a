"""The instructor's side of teams. A change is previewed, and then confirmed."""

from typing import Any
from uuid import UUID

from django.db.models import Q
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from fairmark.api.bodies import Body, Confirmation, Id, as_posted, valid
from fairmark.api.operations import ApiRequest, Operation, cleaned, operation, sent
from fairmark.api.paging import page
from fairmark.api.shapes import MemberSerializer, Shape, texts
from fairmark.common.errors import Invalid, Refused
from fairmark.courses.policy import INSTRUCTORS, seat_or_404
from fairmark.teams import forms
from fairmark.teams.late_window import find_students_needing_extension
from fairmark.teams.lineups import lineups_of
from fairmark.teams.moving import obstacle_to_moving, students_move, team_rename
from fairmark.teams.planning import gaining_time, groups_signed, groups_unsigned, plan_of


class TeamSerializer(Shape):
    id = serializers.IntegerField(source="pk")
    name = serializers.CharField(help_text="Empty for a student who has handed in alone.")
    members = MemberSerializer(many=True)
    submission = serializers.CharField(source="work.submission_id", allow_null=True)


class PlannedTeamSerializer(Shape):
    name = serializers.CharField()
    members = MemberSerializer(many=True)
    has_barred_pair = serializers.BooleanField()


class TeamPlanSerializer(Shape):
    key = serializers.CharField(help_text="Send it to confirm.")
    teams = PlannedTeamSerializer(source="plan.outcomes", many=True, help_text="Those that would change.")
    set_aside = TeamSerializer(source="plan.set_aside", many=True, help_text="Their work would not be graded.")
    leaving_work = MemberSerializer(source="plan.leaving_work", many=True)
    gaining_time = MemberSerializer(many=True, help_text="They would share a team-mate's extension.")
    needing_extension = MemberSerializer(many=True, help_text="They could not submit late: one had the model answer.")
    reviews_withdrawn = serializers.IntegerField()
    notes = texts()


class RandomTeams(Body):
    size = serializers.IntegerField()
    within_sections = serializers.BooleanField(default=True)
    everyone = serializers.BooleanField(default=False, help_text="Also break up the teams that exist.")


class TeamsFromFile(Body):
    form = forms.FileForm


class TeamsFromRoster(Body):
    form = forms.RosterForm


class EarlierTeams(Body):
    earlier = serializers.UUIDField(help_text="Another assignment of this course.")


class TeamMove(Body):
    students = serializers.ListField(child=Id(), max_length=10_000)
    to = serializers.CharField(help_text="A team's id, `new` or `alone`.")


@operation(lists=TeamSerializer)
def listing(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
    """Instructors: the teams. A student who works alone has none until they hand in."""
    assignment = seat_or_404(request.user, assignment_id, INSTRUCTORS).assignment
    teams, members = assignment.teams, assignment.team_members.filter(student__dropped_at=None)
    in_use = teams.filter(Q(pk__in=members.values("team")) | Q(submission__isnull=False))
    return page(request, in_use, lambda found: lineups_of(teams.filter(pk__in=[one.pk for one in found])))


@operation(takes=forms.NameForm)
def rename(request: ApiRequest, assignment_id: UUID, team_id: int) -> None:
    """Instructors: rename a team."""
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    team_rename(seat, get_object_or_404(seat.assignment.teams.exclude(name=""), pk=team_id), **cleaned(request))


def previewing(kind: type[forms.GroupingForm], body: type[Body], about: str) -> Operation:
    def preview(request: ApiRequest, assignment_id: UUID) -> dict[str, Any]:
        seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
        if obstacle := obstacle_to_moving(seat.assignment):
            raise Refused(obstacle)
        form = kind(seat.assignment, as_posted(sent(request)), request.FILES)
        valid(form)
        groups, notes = form.proposal()
        plan = plan_of(seat.assignment, groups)
        return {
            "key": f"{plan.key}:{groups_signed(seat.assignment, groups)}",
            "plan": plan,
            "notes": notes,
            "reviews_withdrawn": len(plan.withdrawn),
            "gaining_time": gaining_time(seat.assignment, plan),
            "needing_extension": find_students_needing_extension(seat.assignment, plan, request.received_at),
        }

    preview.__doc__ = f"Instructors: preview {about}."
    return operation(takes=body, gives=TeamPlanSerializer)(preview)


at_random = previewing(forms.RandomForm, RandomTeams, "teams drawn at random")
from_file = previewing(forms.FileForm, TeamsFromFile, "teams from a file or rows of text")
from_roster = previewing(forms.RosterForm, TeamsFromRoster, "teams from the class list's groups")
as_earlier = previewing(forms.EarlierForm, EarlierTeams, "the teams of another assignment")
move = previewing(forms.MoveForm, TeamMove, "a move of some students")


@operation(takes=Confirmation)
def confirm(request: ApiRequest, assignment_id: UUID) -> None:
    """Instructors: do what a preview showed."""
    seat = seat_or_404(request.user, assignment_id, INSTRUCTORS)
    key, _colon, signed = sent(request)["key"].partition(":")
    try:
        groups = groups_unsigned(seat.assignment, signed)
    except Invalid as fault:
        raise Invalid(str(fault), field="key") from None
    students_move(seat, groups, previewed_key=key)
