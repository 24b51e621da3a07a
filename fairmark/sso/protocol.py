"""The OpenID Connect authorisation code flow, on Authlib's `OAuth2Session`.

Authlib's Django client is not used. It verifies the ID token against `jwks_uri`, which excludes providers that sign
with HS256 or publish no keys, and its documented API cannot store application data with a `state`.
"""

import hashlib
import json
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any
from urllib.parse import parse_qsl

import jwt
import requests
from authlib.integrations.requests_client import OAuth2Session
from django.contrib.sessions.backends.base import UpdateError
from django.contrib.sessions.exceptions import SessionInterrupted
from django.core.cache import cache
from django.http import HttpRequest
from django.urls import reverse

from fairmark.common.http import site_link
from fairmark.sso.claims import Claims, claims_read
from fairmark.sso.configuration import Provider, is_private_channel

REQUEST_TIMEOUT_SECONDS = 5
FLOW_TTL_SECONDS = 600
MAX_PENDING_FLOWS = 10  # per session; each browser tab has its own flow
FLOWS_SESSION_KEY = "sso_flows"


class ProviderError(Exception):
    """The message is logged for the administrator, so it must contain no personal data or secrets."""


def begin_flow(request: HttpRequest, provider: Provider, context: dict[str, Any], *, force_login: bool) -> str:
    """Return the authorisation URL. `context` is stored in the session, and is part of what `pop_flow` returns."""
    metadata = _fetch_metadata(provider)
    code_verifier, nonce = secrets.token_urlsafe(96), secrets.token_urlsafe()
    with _create_client(request, provider, metadata) as client:
        url, state = client.create_authorization_url(
            metadata["authorization_endpoint"],
            code_verifier=code_verifier,
            nonce=nonce,
            prompt="login" if force_login else None,
        )
    flow = context | {
        "state": state,
        "code_verifier": code_verifier,
        "nonce": nonce,
        "issuer": provider.issuer,
        "expires_at": time.time() + FLOW_TTL_SECONDS,
    }
    request.session[FLOWS_SESSION_KEY] = [*_get_pending_flows(request, provider), flow][-MAX_PENDING_FLOWS:]
    return str(url)


def pop_flow(request: HttpRequest, provider: Provider) -> dict[str, Any] | None:
    """Remove and return the session's unexpired flow that matches the `state` parameter, if there is one."""
    flows = _get_pending_flows(request, provider)
    flow = next((flow for flow in flows if flow["state"] == request.GET.get("state")), None)
    if flow is not None:
        flows.remove(flow)
        request.session[FLOWS_SESSION_KEY] = flows
        _save_and_reload_session(request)
    return flow


def finish_flow(request: HttpRequest, provider: Provider, flow: dict[str, Any]) -> Claims:
    """Exchange the `code` parameter for tokens, and return the validated claims."""
    if not request.GET.get("code"):
        raise ProviderError("The provider refused the request. Check the client's registration and the scopes.")
    metadata = _fetch_metadata(provider)
    with (
        _convert_errors("The provider gave no token. Check the client's id and secret."),
        _create_client(request, provider, metadata) as client,
    ):
        tokens = client.fetch_token(
            metadata["token_endpoint"],
            code=request.GET["code"],
            code_verifier=flow["code_verifier"],
            headers={"Accept": "application/json"},
        )
    with _convert_errors(
        "The ID token is missing, expired, or for another issuer or client. Check this machine's clock."
    ):
        claims = _decode_id_token(tokens["id_token"], issuer=metadata["issuer"], client_id=provider.client_id)
    if claims.get("nonce") != flow["nonce"]:
        raise ProviderError("The ID token is for another sign-in.")
    if not (isinstance(claims.get("sub"), str) and 0 < len(claims["sub"]) <= 255):
        raise ProviderError("The ID token names nobody.")
    return claims_read(_merge_userinfo(claims, metadata, tokens["access_token"]), provider)


def _get_pending_flows(request: HttpRequest, provider: Provider) -> list[dict[str, Any]]:
    """Return the session's unexpired flows for `provider`, oldest first."""
    flows, now = request.session.get(FLOWS_SESSION_KEY, []), time.time()
    return [flow for flow in flows if flow["issuer"] == provider.issuer and now <= flow["expires_at"]]


def _save_and_reload_session(request: HttpRequest) -> None:
    """The token exchange can take seconds, during which other requests use the same session.

    Saving first stops them from reusing the state. The new store loads lazily, so it does not overwrite their changes.
    """
    try:
        request.session.save()
    except UpdateError as error:
        raise SessionInterrupted("The session was deleted during the single sign-on callback.") from error
    request.session = type(request.session)(request.session.session_key)


def _fetch_metadata(provider: Provider) -> dict[str, Any]:
    """Not cached, so that an outage shows Fairmark's error page instead of redirecting to an unreachable host."""
    issuer = provider.issuer.rstrip("/")
    with _convert_errors("The provider's discovery document could not be read. It is down, or the issuer is wrong."):
        metadata = _fetch_json(f"{issuer}/.well-known/openid-configuration")
    if str(metadata.get("issuer")).rstrip("/") != issuer:
        raise ProviderError("The provider's discovery document names another issuer than FAIRMARK_OIDC_ISSUER.")
    required_urls = [metadata.get("authorization_endpoint"), metadata.get("token_endpoint")]
    if not all(is_private_channel(str(url)) for url in [*required_urls, metadata.get("userinfo_endpoint", issuer)]):
        raise ProviderError("The provider's discovery document lacks an endpoint, or has one without TLS.")
    return metadata


def _create_client(request: HttpRequest, provider: Provider, metadata: dict[str, Any]) -> Any:
    supports_post = "client_secret_post" in (metadata.get("token_endpoint_auth_methods_supported") or [])
    client = OAuth2Session(
        provider.client_id,
        provider.client_secret,
        token_endpoint_auth_method="client_secret_post" if supports_post else "client_secret_basic",
        # Not every provider percent-decodes Basic credentials, and existing sites rely on sending them unencoded.
        encode_client_credentials=False,
        scope=list(dict.fromkeys(provider.scopes)),
        redirect_uri=site_link(request, reverse("sso-callback")),
        code_challenge_method="S256",
        default_timeout=REQUEST_TIMEOUT_SECONDS,
    )
    client.register_compliance_hook("access_token_response", _normalize_token_response)
    return client


def _normalize_token_response(response: requests.Response) -> requests.Response:
    """Keep only the two tokens. Authlib rejects a form-encoded body, `"error": null` and a malformed `expires_in`."""
    response.raise_for_status()
    try:
        fields = response.json()
    except requests.JSONDecodeError:
        fields = dict(parse_qsl(response.text))
    tokens = {"access_token": fields["access_token"], "id_token": fields.get("id_token")}
    normalized = requests.Response()
    normalized.status_code, normalized.raw = response.status_code, BytesIO(json.dumps(tokens).encode())
    return normalized


def _decode_id_token(id_token: str, *, issuer: str, client_id: str) -> dict[str, Any]:
    """Validate `iss`, `aud`, `exp` and `jti`. Ignoring `iat` and `nbf` tolerates a provider whose clock is ahead.

    TLS to the token endpoint replaces the signature check: OpenID Connect Core 1.0, section 3.1.3.7.
    """
    claims = jwt.decode(
        id_token,
        issuer=issuer,
        audience=client_id,
        options={"verify_signature": False, "verify_iss": True, "verify_aud": True, "verify_exp": True},
    )
    if claims.get("jti") is not None and "exp" in claims:
        digest = hashlib.sha256(json.dumps([issuer, claims["jti"]]).encode()).hexdigest()
        if not cache.add(f"sso-jti:{digest}", True, timeout=int(claims["exp"]) - time.time()):
            raise jwt.InvalidTokenError("The ID token's jti was already used.")
    return claims


def _merge_userinfo(claims: dict[str, Any], metadata: dict[str, Any], access_token: str) -> dict[str, Any]:
    """Many providers return `email` and `name` only as userinfo. The ID token's `claims` take priority."""
    if "userinfo_endpoint" not in metadata:
        return claims
    with _convert_errors("The provider's userinfo endpoint did not answer."):
        userinfo = _fetch_json(metadata["userinfo_endpoint"], Authorization=f"Bearer {access_token}")
    if userinfo.get("sub") != claims["sub"]:
        raise ProviderError("The provider's userinfo is about someone else.")
    if "email" in claims and "email" in userinfo and claims["email"] != userinfo["email"]:
        userinfo.pop("email_verified", None)  # it applies to userinfo["email"], which is discarded
    return userinfo | claims


def _fetch_json(url: str, **headers: str) -> dict[str, Any]:
    response = requests.get(url, headers=headers, timeout=REQUEST_TIMEOUT_SECONDS)
    response.raise_for_status()
    return {**response.json()}


@contextmanager
def _convert_errors(message: str) -> Iterator[None]:
    """Raise `ProviderError(message)` on a failed request, an invalid token or a malformed response."""
    try:
        yield
    except (requests.RequestException, jwt.PyJWTError, KeyError, TypeError, ValueError) as error:
        raise ProviderError(message) from error
