from django.urls import path

from fairmark.teams.views import bars, changing, listing, student

_assignment = "assignments/<uuid:assignment_id>"

pages = [
    path(f"{_assignment}/teams/", listing.teams, name="teams"),
    path(f"{_assignment}/teams.csv", listing.download, name="teams-csv"),
    path(f"{_assignment}/teams/<int:team_id>/", listing.rename, name="team-rename"),
    path(f"{_assignment}/teams/make/", changing.make, name="teams-make"),
    path(f"{_assignment}/teams/move/", changing.move, name="teams-move"),
    path(f"{_assignment}/teams/confirm/", changing.confirm, name="teams-confirm"),
    path(f"{_assignment}/team/", student.team, name="own-team"),
    path(f"{_assignment}/team/<int:team_id>/leave/", student.leave, name="team-leave"),
    path(f"{_assignment}/team/invitations/<int:invitation_id>/", student.invitation, name="team-invitation"),
    path(f"{_assignment}/team/invitations/<int:invitation_id>/cancel/", student.cancel, name="team-invitation-cancel"),
    path("courses/<uuid:course_id>/barred/", bars.bars, name="bars"),
    path("courses/<uuid:course_id>/barred/<int:bar_id>/remove/", bars.remove, name="bar-remove"),
]
