"""Convert HTTP responses to JSON values, and compare them with recorded ones."""

import csv
import hashlib
import io
import json
import math
import re

from tests.release.client import SITE_URL

# Fields with a translated sentence or a version token. Only their presence, and whether they are empty, is compared.
OPAQUE_FIELDS = re.compile(r"detail|obstacle(_to_\w+)?|seen")


def parse_response(response, server_url):
    """Return the status and the body: JSON as is, CSV as a dict per row, and any other content as its checksum."""
    content_type = response.headers.get("Content-Type", "")
    if not response.content:
        body = None
    elif content_type.startswith("application/json"):
        body = json.loads(response.text.replace(server_url, SITE_URL))  # file URLs contain the server's port
    elif content_type.startswith("text/csv"):
        body = list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))
    else:
        body = {"sha256": hashlib.sha256(response.content).hexdigest()}
    return {"status": response.status_code, "body": body}


def find_differences(expected, actual, path=""):
    """Describe each value of `expected` that `actual` lacks or has changed. Objects in `actual` may have more keys."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        differences = []
        for key, value in expected.items():
            if key not in actual:
                differences.append(f"{path}[{key}]: missing")
            elif not (OPAQUE_FIELDS.fullmatch(key) and value and actual[key]):
                differences += find_differences(value, actual[key], f"{path}[{key}]")
        return differences
    if isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            return [f"{path}: expected {len(expected)} items, got {len(actual)}"]
        return [
            difference
            for index, pair in enumerate(zip(expected, actual, strict=True))
            for difference in find_differences(*pair, f"{path}[{index}]")
        ]
    if isinstance(expected, float) and isinstance(actual, float):
        is_equal = math.isclose(expected, actual, rel_tol=1e-11, abs_tol=1e-12)  # the last bits vary by CPU
    else:
        is_equal = expected == actual and isinstance(expected, bool) == isinstance(actual, bool)
    return [] if is_equal else [f"{path}: expected {expected!r}, got {actual!r}"]


def parse_calendar(response):
    """Return the properties by which a calendar application identifies and schedules each event."""
    return sorted(re.findall(r"^(?:UID|DTSTART|DTEND)\b[^\r\n]*", response.text, re.MULTILINE))


def find_links(message):
    return re.findall(r"http://\S+", message.text)
