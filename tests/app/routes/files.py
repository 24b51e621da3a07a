from django.utils import timezone

from tests.app.cohort import upload
from tests.app.routes import EVERYONE, INSTRUCTOR, OWNER, STAFF, STUDENTS, Rule

RULES = {
    "original-file": Rule(OWNER | STAFF),
    "copy-file": Rule(OWNER | STAFF),
    "release-file": Rule(INSTRUCTOR),
    "anonymity": Rule(STUDENTS),
    "reviewed-file": Rule(OWNER, refusal=404),
    "draft-file": Rule(OWNER),
    # Without the ticket from a student's own page, these change nothing. test_uploads.py has the rest.
    "submission-draft-discard": Rule(STUDENTS),
    "draft-upload": Rule(EVERYONE, {"reference": f"5:{'0' * 64}:forged.txt"}),
    "draft-upload-remove": Rule(EVERYONE, {"reference": f"5:{'0' * 64}:draft.txt"}),
    "pending-submission": Rule(EVERYONE, {"action": "cancel"}),
}


def furnish(cohort, world, phase):
    now = timezone.now()
    metadata = {"name": "draft.txt", "size": 5, "received_size": 5, "digest": "0" * 64}
    world["draft_upload_id"] = cohort.assignment.draft_uploads.create(
        student_id=world["student_id"],
        content=upload("draft.txt", b"Draft"),
        chosen_at=now,
        updated_at=now,
        **metadata,
    ).pk
