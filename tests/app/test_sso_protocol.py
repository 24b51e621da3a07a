"""Single sign-on: its settings, and the exchange with the provider."""

import base64
import hashlib
import logging
import socket
import threading
import time
import uuid
from dataclasses import replace
from datetime import timedelta
from unittest import mock
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from fairmark.accounts.models import ProviderLink
from fairmark.operations.logs import JsonFormatter
from fairmark.sso import protocol
from fairmark.sso.configuration import passwords_setting, provider_setting
from tests.app import sso
from tests.app.cohort import words
from tests.app.sso import ADA, SITE, arrive, signed_in
from tests.provider import DISCOVERY_PATH, TOKEN_PATH, USERINFO_PATH

provider, cohort, running_provider = sso.provider, sso.cohort, sso.running_provider
pytestmark = pytest.mark.usefixtures("cohort")


def parse_query(url):
    return dict(parse_qsl(urlsplit(url).query))


def omit_key(mapping, key):
    return {name: value for name, value in mapping.items() if name != key}


def get_callback_url(provider, client, next_path="/"):
    return provider.submit_login(client.get("/sso/start/", {"next": next_path}).url, sub="someone")


def test_without_the_settings_nothing_of_it_is_there(client):
    assert provider_setting("") is None
    assert {client.get(f"/sso/{page}/").status_code for page in ("start", "callback", "connect")} == {404}
    assert "/sso/" not in client.get("/sign-in/").text


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("OIDC_CLIENT_SECRET", "", "needs FAIRMARK_OIDC_CLIENT_SECRET"),
        ("OIDC_ISSUER", "", "needs FAIRMARK_OIDC_ISSUER"),
        ("OIDC_ISSUER", "http://id.uni.example", "must look like https"),
        ("OIDC_ISSUER", "http://localhost.uni.example", "must look like https"),
        ("OIDC_ISSUER", f"https://id.uni.example{DISCOVERY_PATH}", "without /.well-known/"),
        ("PASSWORDS", "no", "on or off"),
    ],
)
def test_a_wrong_setting_names_itself(provider, monkeypatch, name, value, cause):
    monkeypatch.setenv(f"FAIRMARK_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=cause):
        passwords_setting(provider_setting(SITE))


def test_passwords_stay_on_until_there_is_another_way_in(monkeypatch):
    monkeypatch.setenv("FAIRMARK_PASSWORDS", "off")
    with pytest.raises(ImproperlyConfigured, match="nobody could sign in"):
        passwords_setting(None)


def test_the_code_is_redeemed_with_its_pkce_verifier_and_only_once(provider, client):
    address = client.get("/sso/start/", {"next": "/account/"}).url
    back = provider.submit_login(address, sub="someone")
    assert Client().get(back).status_code == 400  # a browser that did not begin it
    assert client.get(back).url == "/account/"
    digest = hashlib.sha256(provider.token_requests[-1].form["code_verifier"].encode()).digest()
    assert parse_query(address)["code_challenge"] == base64.urlsafe_b64encode(digest).decode().rstrip("=")
    redeemed = len(provider.token_requests)
    assert client.get(back).url == "/"
    assert len(provider.token_requests) == redeemed


def test_a_slow_or_cancelled_sign_in_says_so(provider, client, clock):
    back = provider.submit_login(client.get("/sso/start/").url, sub="someone")
    clock.shift(timedelta(minutes=11))
    assert "took too long" in words(client.get(back))
    assert "was cancelled" in words(client.get(provider.submit_login(client.get("/sso/start/").url, action="deny")))
    assert not signed_in(client)


@pytest.mark.parametrize("then", ["https://elsewhere.example/", "//elsewhere.example", "/\\elsewhere.example", "x"])
def test_it_ends_on_this_site(provider, client, then):
    assert client.get(provider.submit_login(client.get("/sso/start/", {"next": then}).url, sub="someone")).url == "/"


def build_token_rewriter(**overrides):
    """Re-sign the ID token with HS256 after applying `overrides`. A value of None removes the claim."""

    def rewrite_response(response):
        claims = jwt.decode(response["id_token"], options={"verify_signature": False}) | overrides
        claims = {name: value for name, value in claims.items() if value is not None}
        return response | {"id_token": jwt.encode(claims, jwt.Key.load("k" * 32, "HS256"), "HS256")}

    return rewrite_response


@pytest.mark.parametrize(
    ("path", "change", "cause"),
    [
        (TOKEN_PATH, build_token_rewriter(nonce="another"), "another sign-in"),
        (TOKEN_PATH, build_token_rewriter(aud="another"), "ID token is missing, expired"),
        (TOKEN_PATH, build_token_rewriter(iss="https://another.example"), "ID token is missing, expired"),
        (TOKEN_PATH, build_token_rewriter(exp=1), "ID token is missing, expired"),
        (TOKEN_PATH, build_token_rewriter(sub=""), "names nobody"),
        (TOKEN_PATH, build_token_rewriter(sub="x" * 256), "names nobody"),
        (TOKEN_PATH, build_token_rewriter(sub=None), "names nobody"),
        (TOKEN_PATH, build_token_rewriter(nonce=None), "another sign-in"),
        (TOKEN_PATH, build_token_rewriter(aud=None), "ID token is missing, expired"),
        (TOKEN_PATH, build_token_rewriter(aud=["another", "third"]), "ID token is missing, expired"),
        (TOKEN_PATH, build_token_rewriter(iss=None), "ID token is missing, expired"),
        (TOKEN_PATH, build_token_rewriter(exp="never"), "ID token is missing, expired"),
        (TOKEN_PATH, lambda response: response | {"id_token": "not a JWT"}, "ID token is missing"),
        (TOKEN_PATH, lambda response: {"id_token": response["id_token"]}, "gave no token"),
        (TOKEN_PATH, lambda response: {"error": "invalid_grant"}, "gave no token"),
        (TOKEN_PATH, lambda response: [], "gave no token"),
        (TOKEN_PATH, lambda response: b"<html>", "gave no token"),
        (USERINFO_PATH, lambda response: b"<html>", "did not answer"),
        (TOKEN_PATH, lambda answer: {"access_token": "alone"}, "ID token is missing"),
        (USERINFO_PATH, lambda answer: answer | {"sub": "another"}, "someone else"),
        (USERINFO_PATH, lambda answer: [], "did not answer"),
    ],
)
def test_a_wrong_answer_signs_nobody_in(provider, caplog, path, change, cause):
    provider.rewriters[path] = change
    page = arrive(provider)
    assert (page.status_code, signed_in(page.client), ProviderLink.objects.count()) == (503, None, 0)
    assert cause in caplog.text


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"issuer": "https://another.example"}, "names another issuer"),
        ({"token_endpoint": None}, "lacks an endpoint"),
        ({"authorization_endpoint": "http://id.uni.example/authorize"}, "without TLS"),
        ({"token_endpoint": "http://id.uni.example/token"}, "without TLS"),
        ({"userinfo_endpoint": "http://id.uni.example/userinfo"}, "without TLS"),
    ],
)
def test_a_wrong_discovery_document_is_not_followed(provider, client, caplog, overrides, expected_message):
    provider.rewriters[DISCOVERY_PATH] = lambda metadata: metadata | overrides
    assert client.get("/sso/start/").status_code == 503
    assert expected_message in caplog.text


def test_a_wrong_secret_and_a_provider_that_is_down_give_a_plain_message(provider, client, settings, caplog):
    settings.OIDC = replace(settings.OIDC, client_secret="mistyped")
    assert "Signing in with Uni ID is not working just now" in words(arrive(provider))
    assert "id and secret" in caplog.text
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        settings.OIDC = replace(settings.OIDC, issuer=f"http://127.0.0.1:{non_listening_socket.getsockname()[1]}")
        assert "not working just now" in words(client.get("/sso/start/"))
    assert "It is down" in caplog.text


def test_userinfo_cannot_verify_the_tokens_address_with_another(provider):
    provider.rewriters[USERINFO_PATH] = lambda answer: answer | {"email": "own@uni.example", "email_verified": True}
    assert signed_in(arrive(provider, email_verified=None).client).login != ADA


def test_after_signing_out_the_provider_must_ask_again(provider):
    client = arrive(provider).client
    assert "prompt" not in parse_query(client.get("/sso/start/").url)
    client.post("/sign-out/")
    assert parse_query(client.get("/sso/start/").url)["prompt"] == "login"


def test_authorization_request_parameters(provider, client, settings):
    settings.OIDC = replace(settings.OIDC, scopes=(*settings.OIDC.scopes, "email", "phone"))
    first, second = (parse_query(client.get("/sso/start/").url) for _ in range(2))
    for name in ("state", "nonce", "code_challenge"):
        assert first.pop(name) != second[name]
    assert first == {
        "response_type": "code",
        "client_id": settings.OIDC.client_id,
        "redirect_uri": f"{SITE}/sso/callback/",
        "scope": "openid profile email phone",
        "code_challenge_method": "S256",
    }


@pytest.mark.parametrize(("delay_seconds", "expected_status"), [(600, 302), (601, 400)])
def test_state_expires_after_ten_minutes(provider, client, clock, delay_seconds, expected_status):
    callback_url = get_callback_url(provider, client)
    clock.shift(delay_seconds)
    assert client.get(callback_url).status_code == expected_status


def test_state_is_bound_to_the_issuer(provider, client, settings):
    callback_url = get_callback_url(provider, client)
    settings.OIDC = replace(settings.OIDC, issuer=f"{provider.issuer}/other-tenant")
    assert client.get(callback_url).status_code == 400


def test_callback_without_code_is_logged_and_consumes_the_state(provider, client, caplog):
    query = {"state": parse_query(client.get("/sso/start/").url)["state"], "error": "invalid_scope"}
    assert client.get("/sso/callback/", query).status_code == 503
    assert "refused the request" in caplog.text
    assert client.get("/sso/callback/", query).status_code == 400


@pytest.mark.parametrize("tab_index", [1, 5, 10])
def test_session_keeps_the_ten_newest_flows(provider, client, tab_index):
    callback_urls = [get_callback_url(provider, client, f"/?tab={index}") for index in range(11)]
    assert len(client.session[protocol.FLOWS_SESSION_KEY]) == 10
    assert client.get(callback_urls[0]).status_code == 400
    assert client.get(callback_urls[tab_index]).url == f"/?tab={tab_index}"


def test_expired_flows_are_removed_from_the_session(provider, client, clock):
    client.get("/sso/start/")
    clock.shift(601)
    client.get("/sso/start/")
    assert len(client.session[protocol.FLOWS_SESSION_KEY]) == 1


def test_requests_during_the_token_exchange_cannot_reuse_the_state_and_keep_their_flows(provider, client):
    callback_url, other_tab, responses = get_callback_url(provider, client), Client(), []
    other_tab.cookies.update(client.cookies)

    def send_concurrent_requests(*args):
        responses.extend([other_tab.get(callback_url), other_tab.get("/sso/start/", {"next": "/account/"})])
        return protocol.finish_flow(*args)

    with mock.patch("fairmark.sso.views.finish_flow", send_concurrent_requests):
        assert client.get(callback_url).url == "/"
    replay_response, start_response = responses
    assert replay_response.status_code == 400
    assert client.get(provider.submit_login(start_response.url, sub="someone")).url == "/account/"


@pytest.mark.parametrize(
    ("supported_methods", "auth_method"),
    [
        (None, "client_secret_basic"),
        (["client_secret_basic", "private_key_jwt"], "client_secret_basic"),
        (["client_secret_basic", "client_secret_post"], "client_secret_post"),
    ],
)
def test_client_authentication_follows_discovery(provider, settings, supported_methods, auth_method):
    overrides = {"token_endpoint_auth_methods_supported": supported_methods}
    provider.rewriters[DISCOVERY_PATH] = lambda metadata: metadata | overrides
    variables = provider.register_client(SITE, auth_method)
    client_id = variables["FAIRMARK_OIDC_CLIENT_ID"]
    settings.OIDC = replace(settings.OIDC, client_id=client_id, client_secret=variables["FAIRMARK_OIDC_CLIENT_SECRET"])
    assert signed_in(arrive(provider).client)

    secret = "a+b/c=d%41:e &f~é"
    settings.OIDC = replace(settings.OIDC, client_secret=secret)
    arrive(provider)
    request = provider.token_requests[-1]
    credentials = (request.headers["Authorization"], request.form.get("client_id"), request.form.get("client_secret"))
    if auth_method == "client_secret_post":
        assert credentials == (None, client_id, secret)
    else:
        assert credentials == (
            f"Basic {base64.b64encode(f'{client_id}:{secret}'.encode('latin-1')).decode()}",
            None,
            None,
        )
    assert request.headers["Content-Type"] == "application/x-www-form-urlencoded"


@pytest.mark.parametrize(
    ("path", "rewriter"),
    [
        pytest.param(TOKEN_PATH, build_token_rewriter(), id="HS256"),
        pytest.param(TOKEN_PATH, build_token_rewriter(iat=None, amr="pwd", auth_time="1"), id="nonstandard claims"),
        pytest.param(TOKEN_PATH, lambda response: response | {"expires_in": 5}, id="short-lived access token"),
        pytest.param(TOKEN_PATH, lambda response: response | {"expires_in": "3600.0"}, id="malformed expires_in"),
        pytest.param(
            TOKEN_PATH, lambda response: response | {"token_type": "JWT", "error": None}, id="nonstandard fields"
        ),
        pytest.param(DISCOVERY_PATH, lambda metadata: omit_key(metadata, "jwks_uri"), id="no jwks_uri"),
        pytest.param(DISCOVERY_PATH, lambda metadata: omit_key(metadata, "userinfo_endpoint"), id="no userinfo"),
    ],
)
def test_provider_variants_are_accepted(provider, path, rewriter):
    provider.rewriters[path] = rewriter
    assert signed_in(arrive(provider).client).login == ADA


def test_form_encoded_token_response_is_accepted(provider):
    provider.rewriters[TOKEN_PATH] = lambda response: urlencode(response).encode()
    assert signed_in(arrive(provider).client).login == ADA


def test_audience_list_needs_no_azp(provider, settings):
    provider.rewriters[TOKEN_PATH] = build_token_rewriter(aud=["another", settings.OIDC.client_id], azp=None)
    assert signed_in(arrive(provider).client).login == ADA


@pytest.mark.parametrize("skew_seconds", [-300, -5, 5, 300])
def test_clock_skew_is_tolerated(provider, skew_seconds):
    issued_at = int(time.time()) + skew_seconds
    provider.rewriters[TOKEN_PATH] = build_token_rewriter(iat=issued_at, nbf=issued_at, exp=issued_at + 600)
    assert signed_in(arrive(provider).client).login == ADA


@pytest.mark.parametrize(("lifetime_seconds", "expected_status"), [(1, 200), (0, 503)])
def test_expiry_has_no_leeway(provider, lifetime_seconds, expected_status):
    provider.rewriters[TOKEN_PATH] = build_token_rewriter(exp=int(time.time()) + lifetime_seconds)
    assert arrive(provider).status_code == expected_status


def test_jti_is_single_use(provider):
    provider.rewriters[TOKEN_PATH] = build_token_rewriter(jti=str(uuid.uuid4()))
    assert [arrive(provider).status_code for _ in range(2)] == [200, 503]


@pytest.mark.parametrize(("setting_suffix", "provider_suffix"), [("/", ""), ("", "/"), ("/", "/")])
def test_link_stores_the_issuer_of_the_id_token(provider, settings, setting_suffix, provider_suffix):
    settings.OIDC = replace(settings.OIDC, issuer=provider.issuer + setting_suffix)
    issuer = provider.issuer + provider_suffix
    provider.rewriters[DISCOVERY_PATH] = lambda metadata: metadata | {"issuer": issuer}
    provider.rewriters[TOKEN_PATH] = build_token_rewriter(iss=issuer)
    arrive(provider)
    assert list(ProviderLink.objects.values_list("issuer", "subject")) == [(issuer, "ada")]


def test_session_stores_id_token_claims_merged_over_userinfo(provider):
    provider.rewriters[TOKEN_PATH] = build_token_rewriter(email=None, email_verified=None)
    provider.rewriters[USERINFO_PATH] = lambda userinfo: userinfo | {"name": "Other Name", "number": 42}
    client = arrive(provider, preferred_username="ada1").client
    assert client.session["claims of the provider"] == {
        "user": signed_in(client).pk,
        "claims": {
            "issuer": provider.issuer,
            "subject": "ada",
            "name": "Ada Invented",
            "address": ADA,
            "username": "ada1",
            "student_id": "42",
        },
    }


@pytest.mark.parametrize(
    ("path", "expected_message"),
    [(DISCOVERY_PATH, "It is down"), (TOKEN_PATH, "gave no token"), (USERINFO_PATH, "did not answer")],
)
def test_each_request_has_a_timeout(provider, client, monkeypatch, caplog, path, expected_message):
    callback_url, test_finished = get_callback_url(provider, client), threading.Event()

    def delay_response(response):
        test_finished.wait(30)
        return response

    provider.rewriters[path] = delay_response
    monkeypatch.setattr(protocol, "REQUEST_TIMEOUT_SECONDS", 1)
    status_code = client.get(callback_url).status_code
    test_finished.set()
    assert status_code == 503
    assert expected_message in caplog.text
    assert "ReadTimeout" in caplog.text


@pytest.mark.parametrize(
    ("path", "rewriter"),
    [
        (TOKEN_PATH, lambda response: {"error": ADA, "error_description": ADA}),
        (TOKEN_PATH, build_token_rewriter(aud=ADA)),
        (USERINFO_PATH, lambda userinfo: userinfo | {"sub": ADA}),
    ],
)
def test_log_contains_no_personal_data_or_secrets(provider, settings, caplog, path, rewriter):
    caplog.set_level(logging.DEBUG)
    provider.rewriters[path] = rewriter
    arrive(provider)
    log = "\n".join(JsonFormatter().format(record) for record in caplog.records)
    assert "Single sign-on failed" in log
    form, jwt_prefix = provider.token_requests[-1].form, "eyJ"
    for value in (ADA, "Ada Invented", settings.OIDC.client_secret, form["code"], form["code_verifier"], jwt_prefix):
        assert value not in log
