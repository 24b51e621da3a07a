from django.urls import path

from fairmark.checks import views

_checks = "assignments/<uuid:assignment_id>/checks"

pages = [
    path(f"{_checks}/", views.overview, name="checks"),
    path(f"{_checks}/next/", views.take_next, name="check-next"),
    path(f"{_checks}/<int:check_id>/", views.screen, name="check"),
    path(f"{_checks}/<int:check_id>/skip/", views.skip, name="check-skip"),
]
