"""An LTI 1.3 platform and an OpenID Connect provider on one loopback port."""

import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from tests.release.client import SITE_URL

CLIENT_ID = "test-only-client"
LTI_ISSUER = "https://lms.example"
CONTEXT_ID = "course-1"
IMS = "https://purl.imsglobal.org/spec"
ROLE_PREFIX = "http://purl.imsglobal.org/vocab/lis/v2/membership#"


class RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        reply = self.server.platform.handle_request(self.command, urlsplit(self.path).path, body)
        content = json.dumps(reply).encode()
        self.send_response(404 if reply is None else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class MockPlatform:
    """`get_time` returns the site's time in seconds since the epoch."""

    def __init__(self, get_time):
        self.get_time = get_time
        self.key, self.key_id = rsa.generate_private_key(65537, 2048), secrets.token_hex(8)
        self.members, self.scores, self.client_assertions, self.id_tokens = [], [], [], {}

    def __enter__(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler)
        self.server.platform = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def handle_request(self, method, path, body):
        """Return the JSON reply, or None for an unknown route."""
        match method, path:
            case "GET", "/keys":
                public_key = RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
                return {"keys": [public_key | {"kid": self.key_id, "alg": "RS256"}]}
            case "POST", "/lti/token":
                self.client_assertions.append(dict(parse_qsl(body))["client_assertion"])
                return {"access_token": "test-only", "token_type": "Bearer", "expires_in": 3600}
            case "GET", "/lti/members":
                return {"context": {"id": CONTEXT_ID}, "members": self.members}
            case "GET", "/lti/lineitems":
                return []
            case "POST", "/lti/lineitems":
                return json.loads(body) | {"id": f"{self.url}/lti/lineitems/1"}
            case "POST", "/lti/lineitems/1/scores":
                self.scores.append(json.loads(body))
                return {}
            case "GET", "/.well-known/openid-configuration":
                return {
                    "issuer": self.url,
                    "authorization_endpoint": f"{self.url}/oidc/authorize",
                    "token_endpoint": f"{self.url}/oidc/token",
                    "jwks_uri": f"{self.url}/keys",
                    "response_types_supported": ["code"],
                    "subject_types_supported": ["public"],
                    "id_token_signing_alg_values_supported": ["RS256"],
                }
            case "POST", "/oidc/token":
                id_token = self.id_tokens.pop(dict(parse_qsl(body))["code"])
                return {"access_token": "test-only", "token_type": "Bearer", "id_token": id_token}
        return None

    def get_scores_by_user(self):
        return {score["userId"]: [score.get("scoreGiven"), score.get("scoreMaximum")] for score in self.scores}

    def sign_id_token(self, claims):
        now = int(self.get_time())
        claims = {"aud": CLIENT_ID, "iat": now, "exp": now + 600} | claims
        key = jwt.PyJWK(RSAAlgorithm.to_jwk(self.key, as_dict=True), "RS256")
        return jwt.encode(claims, key, "RS256", headers={"kid": self.key_id})

    def sign_in_with_oidc(self, client, subject, **claims):
        query = parse_redirect_query(client.get("/sso/start/", allow_redirects=False))
        code = secrets.token_hex(8)
        self.id_tokens[code] = self.sign_id_token({"iss": self.url, "sub": subject, "nonce": query["nonce"], **claims})
        return client.get("/sso/callback/", params={"code": code, "state": query["state"]})

    def start_launch(self, client, subject):
        """Return the `state` and `nonce` of the site's authentication request."""
        login = {"iss": LTI_ISSUER, "client_id": CLIENT_ID, "login_hint": subject}
        query = parse_redirect_query(client.post("/lti/login/", login, allow_redirects=False))
        return {"state": query["state"], "nonce": query["nonce"]}

    def finish_launch(self, client, subject, *, state, nonce, role="Learner", **user_claims):
        claims = {
            "iss": LTI_ISSUER,
            "sub": subject,
            "nonce": nonce,
            f"{IMS}/lti/claim/version": "1.3.0",
            f"{IMS}/lti/claim/message_type": "LtiResourceLinkRequest",
            f"{IMS}/lti/claim/deployment_id": "deployment-1",
            f"{IMS}/lti/claim/target_link_uri": f"{SITE_URL}/lti/launch/",
            f"{IMS}/lti/claim/resource_link": {"id": "link-1"},
            f"{IMS}/lti/claim/context": {"id": CONTEXT_ID, "title": "Logik für Anfänger"},
            f"{IMS}/lti/claim/roles": [ROLE_PREFIX + role],
            f"{IMS}/lti-nrps/claim/namesroleservice": {"context_memberships_url": f"{self.url}/lti/members"},
            f"{IMS}/lti-ags/claim/endpoint": {
                "lineitems": f"{self.url}/lti/lineitems",
                "scope": [f"{IMS}/lti-ags/scope/lineitem", f"{IMS}/lti-ags/scope/score"],
            },
        }
        return client.post("/lti/launch/", {"state": state, "id_token": self.sign_id_token(claims | user_claims)})

    def launch_tool(self, client, subject, **claims):
        return self.finish_launch(client, subject, **self.start_launch(client, subject), **claims)


def parse_redirect_query(response):
    assert response.is_redirect, f"{response.url} returned {response.status_code}, not a redirect"
    return dict(parse_qsl(urlsplit(response.headers["Location"]).query))
