"""Enough of a browser for the rush, and cheap enough to share the server's processors. It has the assets cached."""

import gzip
import time
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from urllib.parse import urlencode, urlsplit

from lxml import html
from urllib3 import encode_multipart_formdata

FORM = "application/x-www-form-urlencoded"


class Failed(Exception):
    pass


class Busy(Failed):
    """The server asks to be asked again."""


class Browser:
    def __init__(self, url, record):
        """`record` takes each request's label and its seconds."""
        self.connection = HTTPConnection(urlsplit(url).netloc, timeout=120)
        self.record, self.cookies = record, SimpleCookie()

    def get(self, label, path):
        return self._request(label, "GET", path, None, {}, 200)[1]

    def page(self, label, path):
        return html.fromstring(self.get(label, path))

    def post(self, label, path, fields, expected=302):
        """Returns where it leads."""
        has_file = any(isinstance(value, tuple) for value in fields.values())
        body, kind = encode_multipart_formdata(fields) if has_file else (urlencode(fields), FORM)
        return self._request(label, "POST", path, body, {"Content-Type": kind}, expected)[0].getheader("Location")

    def sign_in(self, person):
        fields = form_with(self.page("sign-in page", "/sign-in/"), "password")
        return self.post("sign in", "/sign-in/", fields | {"username": person.login, "password": person.password})

    def pause(self):
        """The server drops an idle connection, and a browser then opens another."""
        self.connection.close()

    def _request(self, label, method, path, body, headers, expected):
        cookies = "; ".join(f"{name}={cookie.coded_value}" for name, cookie in self.cookies.items() if cookie.value)
        start = time.perf_counter()
        self.connection.request(method, path, body, headers | {"Cookie": cookies, "Accept-Encoding": "gzip"})
        response = self.connection.getresponse()
        content = response.read()
        self.record(label, time.perf_counter() - start)
        if response.status != expected:
            raise (Busy if response.status == 429 else Failed)(f"{label} answered {response.status}")
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
        return response, gzip.decompress(content) if response.getheader("Content-Encoding") else content


def form_with(page, field):
    """What the page's form with this field would send, untouched."""
    [form] = [form for form in page.forms if field in form.inputs]
    return dict.fromkeys(form.xpath(".//input[@type='text']/@name"), "") | dict(form.form_values())
