from django.urls import path

from fairmark.grading.views.gradebook import gradebook_xlsx
from fairmark.lms import views

_lms = "courses/<uuid:course_id>/gradebook/<slug:lms_name>"

pages = [
    path(f"{_lms}/", views.overview, name="lms"),
    path(f"{_lms}/columns/", views.columns, name="lms-columns"),
    path(f"{_lms}.csv", views.grades_file, name="lms-csv"),
    path("courses/<uuid:course_id>/export.zip", views.course_export, name="course-export"),
    path("assignments/<uuid:assignment_id>/export.zip", views.assignment_export, name="assignment-export"),
    path("courses/<uuid:course_id>/gradebook.xlsx", gradebook_xlsx, name="gradebook-xlsx"),
]
