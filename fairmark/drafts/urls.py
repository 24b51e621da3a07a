from django.urls import path

from fairmark.drafts import views

pages = [
    path("drafts/", views.save, name="draft-save"),
    path("drafts/discard/", views.discard, name="draft-discard"),
]
