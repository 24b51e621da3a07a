"""Fixtures that turn single sign-on on."""

import pytest
from django.test import Client
from django.urls import include, path

from fairmark.accounts.models import User
from fairmark.config import urls
from fairmark.courses.models import Role
from fairmark.courses.places import new_place
from fairmark.sheets.roster_people import Person
from fairmark.sso.configuration import provider_setting
from tests.provider import OidcProvider

SITE, ADA = "http://testserver", "ada@uni.example"


@pytest.fixture(scope="module")
def running_provider():
    with OidcProvider() as provider:

        class Routes:
            urlpatterns = [*urls.urlpatterns, path("sso/", include("fairmark.sso.urls"))]

        provider.routes = Routes
        yield provider


@pytest.fixture
def provider(running_provider, settings, monkeypatch, db, clock):
    running_provider.rewriters.clear()
    running_provider.token_requests.clear()
    claims = {"FAIRMARK_OIDC_USERNAME_CLAIM": "preferred_username", "FAIRMARK_OIDC_STUDENT_ID_CLAIM": "number"}
    for name, value in (running_provider.register_client(SITE) | claims).items():
        monkeypatch.setenv(name, value)
    settings.OIDC, settings.ROOT_URLCONF = provider_setting(SITE), running_provider.routes
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, "fairmark.sso.middleware.take_places"]
    return running_provider


@pytest.fixture
def cohort(make_cohort):
    return make_cohort(1)


def arrive(provider, subject="ada", *, client=None, then="/", **claims):
    """Sign in at the provider, as Ada with a verified address unless told otherwise. Return the page reached."""
    client = client or Client()
    claims = {"name": "Ada Invented", "email": ADA, "email_verified": True} | claims
    provider.set_claims(subject, **{name: value for name, value in claims.items() if value is not None})
    return client.get(provider.submit_login(client.get("/sso/start/", {"next": then}).url, sub=subject), follow=True)


def signed_in(client):
    return User.objects.filter(pk=client.session.get("_auth_user_id")).first()


def listed(course, role=Role.STUDENT, **details):
    place = new_place(course, Person(**details), role, set(course.enrolments.values_list("login", flat=True)))
    place.save()
    return place


def holder(place):
    place.refresh_from_db()
    return place.user
