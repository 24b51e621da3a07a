"""An OpenID Connect provider on loopback, with invented users.

oidc-provider-mock runs in a subprocess. Clients reach it through a reverse proxy in the test process, which records
token requests, rewrites responses and forwards the test's clock.
"""

import json
import socket
import threading
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import requests

from tests.environments import get_executable
from tests.services import Service

DISCOVERY_PATH, TOKEN_PATH, USERINFO_PATH = "/.well-known/openid-configuration", "/oauth2/token", "/userinfo"


@dataclass
class TokenRequest:
    headers: Message
    form: dict[str, str]


class OidcProvider:
    """`rewriters` maps a path to a function from the JSON response to its replacement: JSON data, or raw bytes."""

    def __enter__(self):
        self.rewriters, self.token_requests = {}, []
        with ExitStack() as stack:
            self.upstream = stack.enter_context(_ProviderProcess())
            proxy = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _ProxyHandler))
            proxy.provider, self.issuer = self, f"http://127.0.0.1:{proxy.server_port}"
            threading.Thread(target=proxy.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
            stack.callback(proxy.shutdown)
            self._exit_stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._exit_stack.close()

    def register_client(self, site_url, auth_method="client_secret_basic"):
        """Return the environment variables that make the site at `site_url` a client of this provider."""
        registration = {"redirect_uris": [f"{site_url}/sso/callback/"], "token_endpoint_auth_method": auth_method}
        client = requests.post(f"{self.issuer}/oauth2/clients", json=registration).json()
        return {
            "FAIRMARK_URL": site_url,
            "FAIRMARK_OIDC_ISSUER": self.issuer,
            "FAIRMARK_OIDC_CLIENT_ID": client["client_id"],
            "FAIRMARK_OIDC_CLIENT_SECRET": client["client_secret"],
            "FAIRMARK_OIDC_NAME": "Uni ID",
        }

    def set_claims(self, subject, **claims):
        requests.put(f"{self.issuer}/users/{subject}", json=claims).raise_for_status()

    def submit_login(self, authorization_url, **form):
        """Submit the provider's login form, and return the callback URL that it redirects to."""
        assert authorization_url.startswith(self.issuer)
        return requests.post(authorization_url, form, allow_redirects=False).headers["Location"]


class _ProviderProcess(Service):
    def command(self):
        return [get_executable("oidc-provider"), Path(__file__).with_name("provider_server.py"), str(self.port)]

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


class _ProxyHandler(BaseHTTPRequestHandler):
    def forward_request(self):
        provider, path = self.server.provider, urlsplit(self.path).path
        request_body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path == TOKEN_PATH:
            provider.token_requests.append(TokenRequest(self.headers, dict(parse_qsl(request_body.decode()))))
        # The Host header is forwarded too, so the provider builds its issuer and endpoints from the proxy's URL.
        headers = {**self.headers, "X-Test-Time": str(time.time())}
        with closing(HTTPConnection("127.0.0.1", provider.upstream.port, timeout=60)) as connection:
            connection.request(self.command, self.path, request_body, headers)
            response = connection.getresponse()
            body = response.read()
        if rewrite_response := provider.rewriters.get(path):
            replacement = rewrite_response(json.loads(body))
            body = replacement if isinstance(replacement, bytes) else json.dumps(replacement).encode()
        with suppress(ConnectionError):  # the client may have timed out
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() not in ("content-length", "transfer-encoding"):
                    self.send_header(name, value)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_PUT = forward_request
