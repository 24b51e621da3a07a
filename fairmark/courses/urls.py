from django.urls import path

from fairmark.courses.views import arriving, course

pages = [
    path("courses/new/", course.create, name="course-create"),
    path("courses/<uuid:course_id>/settings/", course.edit, name="course-edit"),
    path("assignments/<uuid:assignment_id>/history/", course.history, name="history"),
    path("invitation/<slug:code>/", arriving.invitation, name="invitation"),
    path("join/<slug:code>/", arriving.join, name="join"),
]
