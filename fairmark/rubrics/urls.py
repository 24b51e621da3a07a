from django.urls import path

from fairmark.rubrics import views

pages = [path("assignments/<uuid:assignment_id>/rubric/", views.edit, name="rubric")]
