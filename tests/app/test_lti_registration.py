"""What the administrator does: registering an LMS, and looking after the keys."""

import json
import re
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode

import jwt
import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from fairmark.lti.keys import signed
from fairmark.lti.models import Platform, ToolKey
from tests.app.cohort import browser, make_user, words
from tests.app.stand_in_lms import ISSUER, TEACHER, Lms, from_tool

TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"


@pytest.fixture
def admin(db, clock):
    return browser(make_user("Root Admin", is_admin=True))


@pytest.fixture
def lms():
    with Lms() as lms:
        names = {"authorization_endpoint": "auth", "token_endpoint": "token", "jwks_uri": "keys"}
        lms.offer = {name: f"{lms.url}/{path}" for name, path in (names | {"registration_endpoint": "new"}).items()}
        lms.offer |= {"issuer": ISSUER, "authorization_server": "shared.lms.example"}
        lms.offer["https://purl.imsglobal.org/spec/lti-platform-configuration"] = {"product_family_code": "canvas"}
        lms.scripted["/offer"] = lambda *_: (200, lms.offer)
        lms.scripted["/new"] = lambda *_: (201, {"client_id": "client-9", TOOL: {"deployment_id": "deployment-1"}})
        yield lms


def link_for(admin, lms, offered_by=None):
    page = admin.post(reverse("admin:lti_registrationlink_add"), {"name": "Slate", "hosts": lms.url}, follow=True)
    query = {"openid_configuration": f"{(offered_by or lms).url}/offer", "registration_token": "once"}
    return re.search(r"/lti/register/\w+/", page.text)[0] + "?" + urlencode(query)


def published(client):
    return jwt.PyJWKSet.from_dict(client.get("/lti/jwks.json").json())


def test_a_fresh_installation_publishes_one_key_and_nothing_private(db, client):
    [key] = client.get("/lti/jwks.json").json()["keys"]
    assert set(key) == {"kty", "n", "e", "kid", "alg", "use"}
    assert client.get("/lti/jwks.json").json()["keys"] == [key]


def test_a_replaced_key_stays_published_for_a_week_and_a_withdrawn_one_does_not(admin, client, clock):
    def act(action, key):
        admin.post(reverse("admin:lti_toolkey_changelist"), {"action": action, "_selected_action": key.pk})

    before, old = signed({}, now=timezone.now()), ToolKey.objects.get()
    act("rotate", old)
    act("rotate", old)
    new = ToolKey.objects.exclude(pk=old.pk).get()
    for token, key in ((before, old), (signed({}, now=timezone.now()), new)):
        assert jwt.decode(token, published(client)[key.kid], ["RS256"])
    assert new.private_jwk["d"] not in admin.get(reverse("admin:lti_toolkey_change", args=[new.pk])).text
    act("withdraw", new)
    assert new.kid not in [key.key_id for key in published(client).keys]
    clock.shift(timedelta(days=7))
    assert [key.key_id for key in published(client).keys] == [ToolKey.objects.get(is_current=True).kid]


def test_dynamic_registration_works_once_without_cookies_and_leads_to_a_launch(admin, lms, make_cohort):
    url, frame = link_for(admin, lms), Client(enforce_csrf_checks=True)
    assert "Register Fairmark with Slate" in words(frame.get(url))
    assert not lms.requests
    assert "data-registered" in frame.post(url).text
    [(_, headers, body)] = lms.asked("/new")
    told = json.loads(body)
    assert headers["Authorization"] == "Bearer once"
    assert (told["redirect_uris"], told["jwks_uri"]) == (
        ["http://testserver/lti/launch/"],
        "http://testserver/lti/jwks.json",
    )
    assert "assignment_selection" in told[TOOL]["messages"][1]["placements"]
    assert "has been used" in words(frame.post(url))

    lms.platform = Platform.objects.get(deployment_ids="deployment-1", instructors_create_courses=False)
    assert "1 listed" in lms.link(make_cohort(1)).sync()
    assertion = from_tool(dict(parse_qsl(lms.asked("/token")[0][2]))["client_assertion"], f"{lms.url}/token")
    assert (assertion["iss"], assertion["sub"]) == ("client-9", "client-9")


@pytest.mark.parametrize("name", ["offer", "registration_endpoint", "jwks_uri", "token_endpoint"])
def test_registration_keeps_to_the_hosts_that_the_administrator_named(admin, lms, client, name):
    with Lms() as other:
        lms.offer[name] = f"{other.url}/x"
        page = client.post(link_for(admin, lms, other if name == "offer" else lms))
        assert f"{other.url}, which is not one of its registered hosts" in words(page)
        assert not other.requests and not lms.asked("/new") and not Platform.objects.exists()


def test_a_link_survives_a_failure_expires_and_never_replaces_a_registration(admin, lms, client, clock):
    url = link_for(admin, lms)
    lms.register(client_id="client-9", keys_url="https://kept.example/keys")
    for _ in range(2):
        assert "registered with that client ID already" in words(client.post(url))
    assert Platform.objects.get().keys_url == "https://kept.example/keys"
    clock.shift(timedelta(days=7))
    assert "has expired" in words(client.post(url))


def test_registration_by_hand_wants_https_and_can_be_switched_off(admin, lms, client):
    url = reverse("admin:lti_platform_add")
    assert "http://testserver/lti/choose/" in admin.get(url).text
    form = {"name": "Slate", "hosts": lms.url, "issuer": ISSUER, "client_id": "client-1", "is_active": "on"}
    form |= {"login_url": f"{lms.url}/auth", "token_url": f"{lms.url}/token", "keys_url": f"{lms.url}/keys"}
    for fault in ({"hosts": "lms.uni.example"}, {"keys_url": "http://lms.uni.example/keys"}):
        assert "is not an address like" in words(admin.post(url, form | fault))
    admin.post(url, form)
    lms.platform = Platform.objects.get()
    assert lms.launch("teacher", TEACHER).status_code == 200
    answer = lms.answer(client, "teacher", TEACHER)
    Platform.objects.update(is_active=False)
    assert client.post(reverse("lti-launch"), answer).status_code == 400
