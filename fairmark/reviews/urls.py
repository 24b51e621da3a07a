from django.urls import path

from fairmark.reviews.views import progress, staff, student

_assignment = "assignments/<uuid:assignment_id>"
_review = "reviews/<uuid:review_id>"

pages = [
    path(f"{_assignment}/next-review/", student.start, name="review-start"),
    path(f"{_review}/", student.edit, name="review"),
    path(f"{_review}/decline/", student.decline, name="review-decline"),
    path(f"{_review}/files/<int:position>/", student.reviewed_file, name="reviewed-file"),
    path(f"{_assignment}/students/", progress.students, name="students"),
    path(f"{_assignment}/submissions/", progress.submissions, name="submissions"),
    path(f"{_assignment}/declines/", progress.declines, name="declines"),
    path(f"{_assignment}/reviews.csv", progress.reviews_csv, name="reviews-csv"),
    path(f"{_assignment}/submissions/<int:submission_id>/", staff.submission, name="submission"),
    path(f"{_assignment}/submissions/<int:submission_id>/ungrade/", staff.remove_grade, name="staff-grade-remove"),
    path(f"{_assignment}/{_review}/accept/", staff.accept_decline, name="decline-accept"),
    path(f"{_assignment}/{_review}/hide/", staff.hide, name="review-hide"),
    path(f"{_assignment}/{_review}/rate/", staff.rate, name="review-rate"),
]
