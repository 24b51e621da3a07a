from django.urls import path

from fairmark.terms.views import course, student

_course = "courses/<uuid:course_id>"

pages = [
    path(f"{_course}/copy/", course.copy, name="course-copy"),
    path(f"{_course}/archive/", course.archive, name="course-archive"),
    path(f"{_course}/unarchive/", course.unarchive, name="course-unarchive"),
    path(f"{_course}/my-data.zip", student.own_data, name="own-data"),
    path(f"{_course}/people/<int:student_id>/data.zip", student.data, name="student-data"),
    path(f"{_course}/people/<int:student_id>/data/", student.erase, name="student-erase"),
]
