"""Addresses with one more: a signed-in page that has the site's frame and nothing in it."""

from django.shortcuts import render
from django.urls import path

from fairmark.config import urls

urlpatterns = [*urls.urlpatterns, path("empty/", lambda request: render(request, "base.html"))]
