from django.urls import path

from fairmark.portal.views import assignment, demo, extensions, handing_in, home, preview, uploads

_student = "assignments/<uuid:assignment_id>/students/<int:student_id>"
_as_student = "assignments/<uuid:assignment_id>/as-student"

pages = [
    path("", home.home, name="home"),
    path("courses/<uuid:course_id>/", home.course, name="course"),
    path("courses/<uuid:course_id>/assignments/new/", assignment.create, name="assignment-create"),
    path("assignments/<uuid:assignment_id>/", assignment.detail, name="assignment"),
    path("assignments/<uuid:assignment_id>/submit/", handing_in.submit, name="submit"),
    path("assignments/<uuid:assignment_id>/submit/discard/", handing_in.discard_draft, name="submission-draft-discard"),
    path("uploads/", uploads.upload_file, name="draft-upload"),
    path("uploads/remove/", uploads.remove_file, name="draft-upload-remove"),
    path("uploads/pending/", uploads.update_pending_submission, name="pending-submission"),
    path("assignments/<uuid:assignment_id>/final/", extensions.finish, name="extension-finish"),
    path(f"{_student}/extension/", extensions.edit, name="extension"),
    path(f"{_student}/extension/remove/", extensions.remove, name="extension-remove"),
    path(f"{_student}/waive/", extensions.waive, name="penalty-waive"),
    path("assignments/<uuid:assignment_id>/settings/", assignment.edit, name="assignment-edit"),
    path("assignments/<uuid:assignment_id>/move-on/", assignment.move_on, name="move-on"),
    path("assignments/<uuid:assignment_id>/extra-reviews/", assignment.ask_for_extra_reviews, name="extra-reviews"),
    path(f"{_as_student}/hand-in/", preview.submit, name="preview-submit"),
    path(f"{_as_student}/review/", preview.review, name="preview-review"),
    path(f"{_as_student}/<slug:phase>/", preview.assignment, name="preview-assignment"),
    path("demo/switch/", demo.switch, name="demo-switch"),
]
