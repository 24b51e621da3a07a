"""Dynamic registration: an LMS that is given a one-time link tells us about itself, and we tell it about us."""

import json
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.lti import vocabulary
from fairmark.lti.hosts import origin_of, require_registered
from fairmark.lti.models import Platform, RegistrationLink
from fairmark.lti.reading import as_id, as_list, as_object, as_text
from fairmark.lti.transport import bearer, fetch

LINK_LIFE = timedelta(days=7)
SCOPES = (vocabulary.READ_ROSTER, vocabulary.READ_COLUMNS, vocabulary.WRITE_COLUMNS, vocabulary.WRITE_SCORES)
_CANVAS = "https://canvas.instructure.com/lti"


def open_links(now: datetime) -> QuerySet[RegistrationLink]:
    return RegistrationLink.objects.filter(created_at__gt=now - LINK_LIFE)


def platform_register(link: RegistrationLink, *, configuration_url: str, token: str, site: str) -> Platform:
    """The link is spent only by a registration that succeeds. One that exists is never changed."""
    headers = {"Accept": "application/json"} | (bearer(token) if token else {})
    offer = as_object(fetch(configuration_url, link.origins, headers=headers).json())
    issuer, audience = as_id(offer.get("issuer"), "issuer"), as_text(offer.get("authorization_server"))
    login_url, token_url, keys_url, registration_url = (
        require_registered(as_text(offer.get(name)), link.origins)
        for name in ("authorization_endpoint", "token_endpoint", "jwks_uri", "registration_endpoint")
    )
    body = json.dumps(_description(site, offer))
    headers |= {"Content-Type": "application/json"}
    granted = as_object(fetch(registration_url, link.origins, headers=headers, body=body).json())
    deployment_id = as_object(granted.get(vocabulary.TOOL_CONFIGURATION)).get("deployment_id")
    try:
        with transaction.atomic():
            if not RegistrationLink.objects.filter(pk=link.pk).delete()[0]:
                raise Refused(_("This link has been used already."))
            return Platform.objects.create(
                name=link.name,
                hosts=link.hosts,
                instructors_create_courses=link.instructors_create_courses,
                issuer=issuer,
                client_id=as_id(granted.get("client_id"), "client_id"),
                deployment_ids=as_text(deployment_id),
                login_url=login_url,
                token_url=token_url,
                keys_url=keys_url,
                audience=audience if origin_of(audience) else "",  # Canvas gives a bare host, and takes the token URL
            )
    except IntegrityError:
        raise Refused(_("This LMS is registered with that client ID already.")) from None


def tool_addresses(site: str) -> dict[str, str]:
    return {name: site + reverse(f"lti-{name}") for name in ("login", "launch", "choose", "keys")}


def _description(site: str, offer: dict[str, Any]) -> dict[str, Any]:
    ours, supported = tool_addresses(site), as_list(offer.get("scopes_supported"))
    opening: dict[str, Any] = {
        "type": vocabulary.RESOURCE_LINK_REQUEST,
        "target_link_uri": ours["launch"],
        "label": "Fairmark",
    }
    choosing: dict[str, Any] = {
        "type": vocabulary.DEEP_LINKING_REQUEST,
        "target_link_uri": ours["choose"],
        "label": "Fairmark",
    }
    tool = {
        "domain": urlsplit(site).netloc,
        "description": _("Peer grading"),
        "target_link_uri": ours["launch"],
        "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
        "messages": [opening, choosing],
    }
    if as_object(offer.get(vocabulary.PLATFORM_CONFIGURATION)).get("product_family_code") == "canvas":
        opening["placements"] = ["course_navigation"]
        opening[f"{_CANVAS}/course_navigation/default_enabled"] = False  # or every course's menu would have it
        choosing["placements"] = ["assignment_selection", "link_selection"]
        tool[f"{_CANVAS}/privacy_level"] = "public"  # or it sends no names
    return {
        "application_type": "web",
        "client_name": "Fairmark",
        "grant_types": ["client_credentials", "implicit"],
        "response_types": ["id_token"],
        "token_endpoint_auth_method": "private_key_jwt",
        "initiate_login_uri": ours["login"],
        "redirect_uris": [ours["launch"]],
        "jwks_uri": ours["keys"],
        "scope": " ".join(scope for scope in SCOPES if scope in supported or not supported),
        vocabulary.TOOL_CONFIGURATION: tool,
    }
