from django.urls import path

from fairmark.notices import views

pages = [
    path("courses/<uuid:course_id>/people/invite/", views.invite, name="invitations-send"),
    path("account/mail/", views.choose_mail, name="mail-choose"),
    path("account/calendar/", views.calendar_link, name="calendar-link"),
    path("mail/<int:place_id>/<slug:code>/", views.opt_out, name="mail-opt-out"),
    path("calendar/<slug:code>.ics", views.calendar, name="calendar"),
]
