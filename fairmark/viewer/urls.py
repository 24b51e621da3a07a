from django.urls import path

from fairmark.viewer.views import commenting, showing

_assignment = "assignments/<uuid:assignment_id>"
_review = "reviews/<uuid:review_id>"
_version = f"{_assignment}/versions/<int:version_id>"

pages = [
    path(f"{_review}/work/", showing.reviewed, name="review-work"),
    path(f"{_review}/comments/", commenting.save, name="line-comment"),
    path(f"{_review}/comments/delete/", commenting.delete, name="line-comment-delete"),
    path(f"{_assignment}/preview/", showing.preview, name="work-preview"),
    path(f"{_assignment}/comments/<int:version_id>/", showing.commented, name="work-commented"),
    path(f"{_version}/", showing.for_staff, name="version-work"),
    path(f"{_version}/comments/", showing.for_staff, {"with_comments": True}, name="version-comments"),
    path(f"{_assignment}/samples/<int:sample_id>/work/", showing.sample, name="sample-work"),
]
