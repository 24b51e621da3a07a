"""Included only when a provider is set."""

from django.urls import path

from fairmark.sso import views

urlpatterns = [
    path("start/", views.start, name="sso-start"),
    path("callback/", views.callback, name="sso-callback"),
    path("connect/", views.connect, name="sso-connect"),
]
