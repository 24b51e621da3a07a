from django.urls import path

from fairmark.appeals.views import staff, student

_assignment = "assignments/<uuid:assignment_id>"

pages = [
    path(f"{_assignment}/appeal/", student.appeal, name="appeal"),
    path(f"{_assignment}/received/<int:label>/helpful/", student.mark_helpful, name="review-helpful"),
    path(f"{_assignment}/received/<int:label>/report/", student.report, name="review-report"),
    path(f"{_assignment}/appeals/", staff.queue, name="appeals"),
    path(f"{_assignment}/appeals/<int:appeal_id>/", staff.answer, name="appeal-answer"),
]
