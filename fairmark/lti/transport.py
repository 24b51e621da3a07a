"""Every request to an LMS: to its registered hosts alone, and within limits of time and size."""

import json
import re
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

import urllib3
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.lti.hosts import origin_of, require_registered
from fairmark.lti.reading import as_object, as_text

TIMEOUT_SECONDS = 15.0
MAX_BYTES = 20 * 1024**2
MAX_REDIRECTS = 3
_REDIRECTS = (301, 302, 303, 307, 308)

_pool = urllib3.PoolManager(retries=False, maxsize=4)


class Unavailable(Refused):
    """The LMS gave no answer, or asked to be left alone. Later it may do better."""

    def __init__(self, message: str, *, wait_seconds: int = 0) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


@dataclass(frozen=True)
class Answer:
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_throttled(self) -> bool:
        """Canvas says so with a 403."""
        return self.status == 429 or (self.status == 403 and b"Rate Limit Exceeded" in self.body)

    @property
    def problem(self) -> str:
        """For the instructor, in the LMS's words unless they are a web page."""
        said = self._parsed()
        for key in ("errors", "error_description", "message", "reason", "error", "detail"):
            said = as_object(said).get(key, said)
        words = self.body[:1000].decode(errors="replace") if said is None else as_text(said) or json.dumps(said)
        words = " ".join(as_text(words).split())
        if not words or words.startswith("<"):
            return _("The LMS answered %(status)s.") % {"status": self.status}
        return _("The LMS answered %(status)s: %(words)s") % {
            "status": self.status,
            "words": Truncator(words).chars(200),
        }

    def json(self) -> Any:
        if not self.is_success:
            raise Unavailable(self.problem) if self.status >= 500 else Refused(self.problem)
        if (parsed := self._parsed()) is None:
            raise Unavailable(_("The LMS's answer was not JSON."))
        return parsed

    def next_page(self) -> str:
        for target, parameters in re.findall(r"<([^<>]*)>([^<]*)", self.headers.get("Link", "")):
            relation = re.search(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))', parameters, re.IGNORECASE)
            if relation and "next" in (relation[1] or relation[2] or "").lower().split():
                return _joined(self.url, target)
        return ""

    def _parsed(self) -> Any:
        try:
            return json.loads(self.body)
        except ValueError, RecursionError:
            return None


def fetch(url: str, origins: Collection[str], *, headers: Mapping[str, str], body: str | None = None) -> Answer:
    """GET, or with a body POST. A POST is never redirected, and a token never follows to another host."""
    for _hop in range(MAX_REDIRECTS + 1):
        answer = _exchange(require_registered(url, origins), headers, body)
        if answer.is_throttled:
            wait = answer.headers.get("Retry-After", "")
            raise Unavailable(answer.problem, wait_seconds=int(wait) if re.fullmatch("[0-9]{1,5}", wait) else 0)
        if body is not None or answer.status not in _REDIRECTS:
            return answer
        url = _joined(url, answer.headers.get("Location", ""))
        if origin_of(url) != origin_of(answer.url):
            headers = {name: value for name, value in headers.items() if name != "Authorization"}
    raise Refused(_("The LMS redirected too many times."))


def bearer(token: Any) -> dict[str, str]:
    if not re.fullmatch("[!-~]+", as_text(token)):
        raise Refused(_("The LMS gave no usable access token."))
    return {"Authorization": f"Bearer {token}"}


def _joined(url: str, reference: str) -> str:
    try:
        return urljoin(url, reference)
    except ValueError:
        raise Refused(_("The LMS gave an address that is malformed.")) from None


def _exchange(url: str, headers: Mapping[str, str], body: str | None) -> Answer:
    deadline, content = time.monotonic() + TIMEOUT_SECONDS, bytearray()
    try:
        with _pool.request(
            "GET" if body is None else "POST",
            url,
            body=body,
            headers={"User-Agent": "Fairmark", **headers},
            timeout=urllib3.Timeout(total=TIMEOUT_SECONDS),
            redirect=False,
            preload_content=False,
        ) as response:
            while chunk := response.read1(65536, decode_content=False):
                content += chunk
                if len(content) > MAX_BYTES:
                    raise Refused(
                        _("The LMS's answer is over %(most)s MB, which is the limit.") % {"most": MAX_BYTES // 1024**2}
                    )
                if time.monotonic() > deadline:
                    raise TimeoutError
            return Answer(url, response.status, response.headers, bytes(content))
    except urllib3.exceptions.SSLError as error:
        raise Unavailable(
            _("%(host)s has no certificate that this server trusts.") % {"host": origin_of(url)}
        ) from error
    except (urllib3.exceptions.ReadTimeoutError, TimeoutError) as error:
        raise Unavailable(_("%(host)s did not answer in time.") % {"host": origin_of(url)}) from error
    except urllib3.exceptions.HTTPError as error:
        raise Unavailable(_("%(host)s could not be reached.") % {"host": origin_of(url)}) from error
