from django.urls import path

from fairmark.rosters.views import importing, people, person

pages = [
    path("courses/<uuid:course_id>/people/", people.people, name="people"),
    path("courses/<uuid:course_id>/people/links.csv", people.personal_links, name="personal-links"),
    path("courses/<uuid:course_id>/people/import/", importing.upload, name="roster-upload"),
    path("courses/<uuid:course_id>/people/import/<uuid:upload_id>/", importing.preview, name="roster-preview"),
    path("courses/<uuid:course_id>/people/<int:place_id>/", person.edit, name="person-edit"),
    path("courses/<uuid:course_id>/people/<int:place_id>/renew/", person.renew_link, name="person-renew"),
    path("courses/<uuid:course_id>/people/<int:place_id>/drop/", person.drop, name="person-drop"),
    path("courses/<uuid:course_id>/people/<int:place_id>/restore/", person.restore, name="person-restore"),
    path("courses/<uuid:course_id>/people/<int:place_id>/remove/", person.remove, name="person-remove"),
    path("courses/<uuid:course_id>/join-link/", people.join_link, name="join-link"),
    path("courses/<uuid:course_id>/join-requests/", people.decide_requests, name="join-requests"),
]
