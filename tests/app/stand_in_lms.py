"""An LMS on loopback that can be told to misbehave, and a browser that launches from it. Its people are invented."""

import html
import json
import re
import threading
import time
from collections import defaultdict
from datetime import datetime
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from jwt.algorithms import RSAAlgorithm

from fairmark.jobs.models import Job
from fairmark.jobs.running import job_run
from fairmark.lti.models import Platform, ToolKey
from fairmark.lti.tasks import sweep

# Spelt out, so that a slip in the product's own names is caught.
LTI = "https://purl.imsglobal.org/spec/lti/claim/"
DL = "https://purl.imsglobal.org/spec/lti-dl/claim/"
AGS = "https://purl.imsglobal.org/spec/lti-ags/"
NRPS = "https://purl.imsglobal.org/spec/lti-nrps/"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
LEARNER, TEACHER = [f"{ROLE}#Learner"], [f"{ROLE}#Instructor"]
ASSISTANT = [*TEACHER, f"{ROLE}/Instructor#TeachingAssistant"]
ISSUER = "https://shared.lms.example"


@cache
def private_key(name):
    return jwt.PyJWK(RSAAlgorithm.to_jwk(rsa.generate_private_key(65537, 2048), as_dict=True), "RS256")


def register(url, client_id="client-1", **settings):
    key = private_key("tool").key  # making one for each test would be slow
    pair = {"private_jwk": key, "public_jwk": key.public_key()}
    ToolKey.objects.get_or_create(
        is_current=True, defaults={name: RSAAlgorithm.to_jwk(half, as_dict=True) for name, half in pair.items()}
    )
    urls = {"login_url": f"{url}/auth", "token_url": f"{url}/token", "keys_url": f"{url}/keys"}
    return Platform.objects.create(name="Slate", hosts=url, issuer=ISSUER, client_id=client_id, **urls | settings)


def work():
    """One sweep, and the jobs that it starts."""
    sweep()
    for job in Job.objects.filter(kind__startswith="lti", state="queued"):
        job_run(job.pk)
        job.refresh_from_db()
        assert job.state == "done", job.error


def from_tool(token, audience):
    key = ToolKey.objects.get(kid=jwt.get_unverified_header(token)["kid"])
    return jwt.decode(token, jwt.PyJWK(key.public_jwk, "RS256"), ["RS256"], audience=audience)


def field(page, name):
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', page.text)[1])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        lms, address = self.server.lms, urlsplit(self.path)
        lms.requests.append((address.path, self.headers, body))
        respond = lms.scripted.get(address.path) or getattr(lms, address.path.split("/")[-1])
        status, content, *headers = respond(dict(parse_qsl(address.query)), self.headers, body)
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Lms:
    def __init__(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.lms, self.server.handle_error = self, lambda *_: None  # a client that gives up breaks the pipe
        self.url, self.key_name = f"http://127.0.0.1:{self.server.server_port}", "first"
        self.requests, self.scripted, self.people, self.column_list = [], {}, [], []
        self.gradebook, self.faults, self.tokens, self.page_size = {}, defaultdict(list), [], 50

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def register(self, **settings):
        self.platform = register(self.url, **settings)
        return self

    def asked(self, ending):
        return [request for request in self.requests if request[0].endswith(ending)]

    def enrol(self, subject, name="", email="", roles=LEARNER, **more):
        self.people.append({"user_id": subject, "name": name, "email": email, "roles": roles, **more})

    def grades(self):
        return {subject: score.get("scoreGiven") for subject, score in self.gradebook.items()}

    # What it serves

    def keys(self, *_):
        key = RSAAlgorithm.to_jwk(private_key(self.key_name).key.public_key(), as_dict=True)
        return 200, {"keys": [key | {"kid": self.key_name}]}

    def token(self, query, headers, body):
        self.tokens.append(dict(parse_qsl(body))["scope"])
        return 200, {"access_token": f"token-{len(self.tokens) - 1}", "expires_in": 3600}

    def allows(self, headers, scope):
        return self.tokens[int(headers["Authorization"].removeprefix("Bearer token-"))] == scope

    def members(self, query, headers, body):
        if not self.allows(headers, f"{NRPS}scope/contextmembership.readonly"):
            return 401, {}
        end = (start := int(query.get("Cursor", "Aa0").removeprefix("Aa"))) + self.page_size
        links = f'<{self.url}/members>; rel="first"'
        links += f', <{self.url}/members?Cursor=Aa{end}>; rel="next"' if end < len(self.people) else ""
        return 200, {"context": {"id": "course-1"}, "members": self.people[start:end]}, ("Link", links)

    def columns(self, query, headers, body):
        if body:
            self.column_list.append(json.loads(body) | {"id": f"{self.url}/columns/{len(self.column_list)}?type_id=7"})
        return 200, self.column_list[-1] if body else self.column_list

    def scores(self, query, headers, body):
        score = json.loads(body)
        if not self.allows(headers, f"{AGS}scope/score") or query != {"type_id": "7"}:
            return 401, {}
        if faults := self.faults[score["userId"]]:
            return faults.pop(0)
        if (last := self.gradebook.get(score["userId"])) and second(last) >= second(score):
            return 409, b""
        self.gradebook[score["userId"]] = score
        return 200, b""

    # What it sends by way of the browser

    def claims(self, subject, roles, nonce):
        return {
            "iss": ISSUER,
            "aud": self.platform.client_id,
            "sub": subject,
            "iat": int(time.time()),
            "exp": int(time.time()) + 60,
            "nonce": nonce,
            f"{LTI}version": "1.3.0",
            f"{LTI}message_type": "LtiResourceLinkRequest",
            f"{LTI}deployment_id": "deployment-1",
            f"{LTI}target_link_uri": "http://testserver/lti/launch/",
            f"{LTI}resource_link": {"id": "link-1"},
            f"{LTI}context": {"id": "course-1", "title": "Logic 101"},
            f"{LTI}roles": roles,
            f"{NRPS}claim/namesroleservice": {"context_memberships_url": f"{self.url}/members"},
            f"{AGS}claim/endpoint": {"lineitems": f"{self.url}/columns", "scope": [f"{AGS}scope/lineitem"]},
        }

    def answer(self, client, subject, roles=LEARNER, claims=(), key=None, **person):
        """Begin a login, and return the form that the LMS would post. A claim of None is left out."""
        asked = {"iss": ISSUER, "client_id": self.platform.client_id, "login_hint": subject}
        request = dict(parse_qsl(urlsplit(client.post(reverse("lti-login"), asked).url).query))
        said = self.claims(subject, roles, request["nonce"]) | person | dict(claims)
        said = {name: value for name, value in said.items() if value is not None}
        token = jwt.encode(said, private_key(key or self.key_name), "RS256", headers={"kid": self.key_name})
        return {"state": request["state"], "id_token": token}

    def launch(self, subject, roles=LEARNER, claims=(), client=None, **more):
        client = client or Client()
        return client.post(reverse("lti-launch"), self.answer(client, subject, roles, claims, **more), follow=True)

    def link(self, cohort, *, with_students=True):
        """As if the instructor had linked it. The students are listed, with the subjects s0, s1 and so on."""
        self.platform.identities.create(subject="teacher", user=cohort.instructor.user, made_the_account=False)
        press(self.launch("teacher", TEACHER), course=cohort.course.pk)
        for number, student in enumerate(cohort.students if with_students else []):
            self.enrol(f"s{number}", student.name, student.email)
        return self

    def sync(self):
        self.platform.links.update(sync_asked_at=timezone.now())
        work()
        return self.platform.links.get().sync_outcome

    def choosing(self, roles=TEACHER, **settings):
        settings = {"deep_link_return_url": f"{self.url}/return", "accept_types": ["ltiResourceLink"]} | settings
        claims = {f"{LTI}message_type": "LtiDeepLinkingRequest", f"{DL}deep_linking_settings": settings}
        form = self.answer(Client(), "teacher", roles, claims)
        return Client().post(reverse("lti-launch"), form, headers={"Sec-Fetch-Dest": "iframe"})

    def choose(self, page, assignment_id=""):
        data = {"launch": field(page, "launch"), "proof": field(page, "proof"), "assignment": assignment_id}
        return Client(enforce_csrf_checks=True).post(reverse("lti-choose"), data)

    def place(self, assignment):
        response = from_tool(field(self.choose(self.choosing(), assignment.pk), "JWT"), ISSUER)
        [item] = response[f"{DL}content_items"]
        self.columns({}, {}, json.dumps(item["lineItem"]))
        return item


def second(score):
    return int(datetime.fromisoformat(score["timestamp"]).timestamp())


def press(page, path="", **data):
    """Send a form of this page, in its browser."""
    return page.client.post(page.wsgi_request.path + path, data, follow=True)
