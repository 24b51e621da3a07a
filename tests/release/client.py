"""An HTTP client for the pages and the API of a running site."""

from urllib.parse import urljoin

import requests
from lxml import html

SITE_URL = "http://fairmark.example"  # FAIRMARK_URL: it appears in links, and is never resolved
TIMEOUT_SECONDS = 120


class Client:
    """Keeps cookies like a browser, and sends `token` with each request."""

    def __init__(self, deployment, *, token=None, cookies=None):
        self.deployment = deployment
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Connection"] = "close"  # an idle connection delays the server's shutdown
        if token:
            self.session.headers["Authorization"] = f"Bearer {token}"
        for name, value in (cookies or {}).items():
            self.session.cookies.set(name, value, domain="127.0.0.1")

    def send_request(self, method, url, **options):
        """`url` is a path, or an absolute URL on this site."""
        url = urljoin(self.deployment.url, url.removeprefix(SITE_URL))
        assert url.startswith(f"{self.deployment.url}/"), f"{url} is not on the site under test"
        return self.session.request(method, url, timeout=TIMEOUT_SECONDS, **options)

    def get(self, url, **options):
        return self.send_request("GET", url, **options)

    def post(self, url, data=None, **options):
        """Send `data` with the CSRF token, if the client has one."""
        csrf_field = {"csrfmiddlewaretoken": self.session.cookies.get("csrftoken")}
        return self.send_request("POST", url, data=csrf_field | (data or {}), **options)

    def submit_form(self, page, **values):
        """Submit the form of `page` that has the first field in `values`; other fields keep their initial values."""
        form = find_form(page, next(iter(values)))
        return self.post(urljoin(page.url, form.get("action", "")), dict(form.form_values()) | values)

    def sign_in(self, login, password):
        return self.submit_form(self.get("/sign-in/"), username=login, password=password)

    def get_login(self):
        """Return the login of the authenticated user, or None."""
        response = self.get("/api/v1/me/")
        return response.json()["login"] if response.ok else None

    def call_api(self, method, path, body=None, **options):
        """Return the JSON reply, or None if it is empty. An error status fails."""
        response = self.send_request(method, f"/api/v1/{path}", json=body, **options)
        assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def list_results(self, path):
        return self.call_api("GET", path)["results"]


def find_form(page, field_name):
    forms = html.fromstring(page.text).xpath("//form[.//*[@name=$name]]", name=field_name)
    assert forms, f"{page.url} ({page.status_code}) has no form with the field {field_name!r}"
    return forms[0]
