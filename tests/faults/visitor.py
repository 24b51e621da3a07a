"""Someone at a browser or a script, who tries again until they are answered, and judges each error."""

import time

import lxml.html
import requests

PATIENCE_SECONDS = 180
LOST_ANSWERS = 0.05  # the share of writes whose answer is thrown away, as by a phone that loses its signal


class Visitor:
    def __init__(self, site, ledger, person, rng):
        self.site, self.ledger, self.person, self.rng = site, ledger, person, rng
        self.was_told_to_retry = False
        self.cookies = dict(person.get("cookies", {}))

    def sign_in(self):
        form = self.form("/sign-in/", having="password")
        self.post("/sign-in/", form | {"username": [self.person["login"]], "password": [self.person["password"]]})
        self.person["cookies"] = self.cookies

    def get(self, path, **options):
        return self._insist("GET", path, (200,), **options)

    def form(self, path, *, having, **options):
        return fields_of(self.get(path, **options), having)

    def post(self, path, fields, *, files=None, expect=(302,)):
        uploads = [("uploads", file) for file in (files or {}).items()]
        return self._insist("POST", path, expect, data=fields, files=uploads)

    def press(self, path, fields=None):
        """A button whose form is not worth fetching a page for."""
        return self.post(path, {"csrfmiddlewaretoken": [self.cookies["csrftoken"]], **(fields or {})})

    def call(self, path, body=None, *, expect=(200,), **options):
        """GET from the API, or with a body POST to it."""
        method, headers = "GET" if body is None else "POST", {"Authorization": f"Bearer {self.person['token']}"}
        return self._insist(method, f"/api/v1/{path}", expect, json=body, headers=headers, **options)

    def _insist(self, method, path, expect, *, is_polling=False, **request):
        ends = time.monotonic() + PATIENCE_SECONDS
        loses_answer = method == "POST" and self.rng.random() < LOST_ANSWERS and "password" not in str(request)
        while not self.ledger.over.is_set():
            assert time.monotonic() < ends, f"{method} {path} was never answered"
            answer = self._send(method, path, request)
            if answer is None:
                self.ledger.count("requests with no answer")
            elif answer.status_code >= 500:
                self.ledger.count("answers of “try again”")
                self.was_told_to_retry = True
                self._judge(answer, path, request)
            elif loses_answer:
                self.ledger.count("answers thrown away")
                loses_answer = False
            else:
                assert answer.status_code in expect, f"{method} {path}: {answer.status_code} {words(answer)[:600]}"
                self.ledger.count("polls" if is_polling else "operations")
                return answer
            time.sleep(0.3)
        raise InterruptedError

    def _send(self, method, path, request):
        """To each host that is up in turn, as a load balancer would."""
        if not (urls := [url for host in self.site.hosts if (url := host.url)]):
            return None
        url = urls[self.ledger.counts.total() % len(urls)] + path
        with requests.Session() as session:
            session.trust_env = False
            try:
                answer = session.request(
                    method, url, cookies=self.cookies, allow_redirects=False, timeout=90, **request
                )
            except requests.RequestException:
                return None
        self.cookies |= answer.cookies.get_dict()
        self.cookies.pop("messages", None)  # shown once
        return answer

    def _judge(self, answer, path, request):
        if answer.status_code != 503 or "try again" not in answer.text.lower():
            self.ledger.problems.append(f"Not a plain “try again”: {path} gave {answer.status_code}")
        elif sent := request.get("data"):
            request["data"] = fields_of(answer, next(iter(sent)))  # the page's own form is what is sent again
            if request["data"] != sent:
                self.ledger.problems.append(f"The error page of {path} lost some of what was typed")
                request["data"] = sent


def fields_of(answer, having):
    """What a browser would send of the page's first form with this field."""
    fields = {}
    for form in lxml.html.fromstring(answer.text).xpath("//form[.//*[@name=$name]]", name=having)[:1]:
        for name, value in form.form_values():
            fields.setdefault(name, []).append(value or "")
    return fields


def words(answer):
    page = lxml.html.fromstring(answer.text or "<p>")
    return " ".join((page.xpath("//main") or [page])[0].text_content().split())
