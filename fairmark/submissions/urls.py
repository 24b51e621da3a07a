from django.urls import path

from fairmark.submissions import views

_assignment = "assignments/<uuid:assignment_id>"

pages = [
    path(f"{_assignment}/files/<int:file_id>/", views.original_file, name="original-file"),
    path(f"{_assignment}/files/<int:file_id>/copy/", views.copy_file, name="copy-file"),
    path(f"{_assignment}/files/<int:file_id>/release/", views.release_file, name="release-file"),
    path(f"{_assignment}/uploads/<int:draft_upload_id>/", views.download_draft_file, name="draft-file"),
    path(f"{_assignment}/anonymity/", views.anonymity, name="anonymity"),
]
