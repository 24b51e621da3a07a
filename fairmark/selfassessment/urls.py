from django.urls import path

from fairmark.selfassessment import views

pages = [path("assignments/<uuid:assignment_id>/self-assessment/", views.assess, name="self-assessment")]
