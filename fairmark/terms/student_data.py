"""All that a course holds on one student, as a zip. It names no classmate, so it can be handed to them."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models.fields.files import FieldFile
from django.template.loader import render_to_string

from fairmark.common.numbers import rounded
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import Seat
from fairmark.lms.export.bundle import numbered_assignments
from fairmark.lms.export.work import version_entries, versions_with_files
from fairmark.lti.personal import lms_record
from fairmark.notices.personal import mail_of
from fairmark.sheets.zipping import Entry, text_entry
from fairmark.submissions.models import Version
from fairmark.submissions.selectors import get_draft_uploads, own_submissions
from fairmark.terms.records import own_record, staff_record

ROSTER_FIELDS = ("name", "login", "email", "student_id", "lms_login", "lms_id", "section", "group", "dropped_at")


def student_entries(student: Enrolment, *, for_staff: bool) -> Iterator[Entry]:
    """A student gets only what the pages show them. Staff also get what is unpublished or hidden."""
    course = student.course
    yield text_entry(["README.txt"], render_to_string("terms/data.txt", {"student": student, "for_staff": for_staff}))
    about = {name: getattr(student, name) for name in ROSTER_FIELDS}
    about["mail"] = list(mail_of(student).values("kind", "state", "sent_at"))  # where to can be the account's login
    about["lms"] = lms_record(student)
    if student.user and not for_staff:  # an account is none of the instructor's business
        about["account"] = {name: getattr(student.user, name) for name in ("name", "login", "created_at", "last_login")}
        about["account"]["single_sign_on"] = list(student.user.provider_links.values("issuer", "subject"))
    yield _json_entry(["student.json"], about)
    for name, assignment in numbered_assignments(course).items():
        seat = Seat(assignment, student)
        if record := _filled(own_record(seat)):
            yield _json_entry([name, "record.json"], record)
        if for_staff and (record := _filled(staff_record(seat))):
            yield _json_entry([name, "staff only.json"], record)
        for version, files in versions_with_files(Version.objects.filter(submission__in=own_submissions(seat))):
            yield from version_entries([name], version, files)
        for upload in get_draft_uploads(seat).exclude(content=""):
            yield Entry([name, "draft", upload.name], _read_chunks(upload.content), is_text=False)


def _read_chunks(content: FieldFile) -> Iterator[bytes]:
    with content.open("rb"):
        yield from content.chunks()


class _Encoder(DjangoJSONEncoder):
    def default(self, o: Any) -> Any:
        return float(rounded(o)) if isinstance(o, Decimal) else super().default(o)


def _filled(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if value}


def _json_entry(path: list[str], record: dict[str, Any]) -> Entry:
    return text_entry(path, json.dumps(record, cls=_Encoder, ensure_ascii=False, indent=2))
