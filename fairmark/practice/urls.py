from django.urls import path

from fairmark.practice import views

_samples = "assignments/<uuid:assignment_id>/samples"

pages = [
    path(f"{_samples}/", views.samples, name="samples"),
    path(f"{_samples}/<int:sample_id>/", views.regrade, name="sample"),
    path(f"{_samples}/<int:sample_id>/remove/", views.remove, name="sample-remove"),
    path(f"{_samples}/<int:sample_id>/practise/", views.practise, name="practise"),
    path(f"{_samples}/<int:sample_id>/file/", views.sample_file, name="sample-file"),
]
