"""Sends the requests that the submission form's script sends."""

import hashlib

from django.test import Client
from django.urls import reverse
from lxml import html

from fairmark.submissions.limits import MIN_CHUNK_BYTES
from tests.app.cohort import browser, upload


def build_reference(name, content):
    return f"{len(content)}:{hashlib.sha256(content).hexdigest()}:{name}"


class SubmissionPage:
    """One tab. Requests that the ticket authorises are sent without a session."""

    def __init__(self, cohort, student):
        self.client, self.url = browser(student), cohort.url("submit")
        self.reload()

    def reload(self):
        self.response = self.client.get(self.url)
        [form] = html.fromstring(self.response.text).xpath("//form[.//*[@name='draft_ticket']]")
        self.fields = {}
        for name, value in form.form_values():
            if value := value.removeprefix("\n"):  # browsers drop the newline that opens a textarea
                self.fields.setdefault(name, []).append(value)
        return self

    def post_with_ticket(self, route, **data):
        return Client().post(reverse(route), {"draft_ticket": self.fields["draft_ticket"], **data})

    def start_upload(self, reference):
        return self.post_with_ticket("draft-upload", reference=reference)

    def send_chunk(self, reference, content, offset=0):
        chunk = upload("blob", content[offset : offset + MIN_CHUNK_BYTES])
        return self.post_with_ticket("draft-upload", reference=reference, offset=offset, chunk=chunk)

    def finish_upload(self, reference, content):
        """Return the last response."""
        response = self.start_upload(reference)
        for offset in range(response.json().get("received_size", len(content)), len(content), MIN_CHUNK_BYTES):
            response = self.send_chunk(reference, content, offset)
        return response

    def upload_file(self, name, content):
        reference = build_reference(name, content)
        assert self.finish_upload(reference, content).json()["is_complete"]
        return reference

    def submit(self, *references, **fields):
        data = self.fields | {"files": list(references)} | fields
        return self.client.post(self.url, data, headers={"Accept": "application/json"})
