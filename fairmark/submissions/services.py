import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from django.core.files.base import File as Upload
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from fairmark.common.errors import Invalid, Refused
from fairmark.common.times import deadline
from fairmark.courses.models import Team
from fairmark.courses.policy import Seat
from fairmark.courses.schedule import Phase
from fairmark.courses.services.teams import member_lock, team_for
from fairmark.submissions.copies import content_of, copies_request, plain_contents
from fairmark.submissions.limits import MAX_VERSIONS, require_unpackable, require_within_limits
from fairmark.submissions.models import File, PendingSubmission, Submission, Version
from fairmark.submissions.references import FileMetadata
from fairmark.submissions.selectors import (
    get_active_pending,
    get_draft_uploads,
    get_pending,
    get_team_id,
    has_seen_answers,
    has_seen_other_work,
    has_work,
    own_work,
)

SUPERSEDED = gettext_lazy("A later submission by you or a team-mate replaced it.")

type ReplacementHandler = Callable[[Version], None]


def submission_save(
    seat: Seat,
    *,
    text: str,
    uploads: Sequence[Upload[bytes]] = (),
    kept: Sequence[File] = (),
    pending: PendingSubmission | None = None,
    if_replaced: ReplacementHandler,
    now: datetime,
) -> Version:
    """Create a version, received at `now` or at `pending.received_at`. Identical content adds no version.

    `kept` holds files that are already stored: saved ones from earlier versions, and unsaved ones from the draft.
    `if_replaced` gets the new version, in the transaction that puts it in place of another.
    """
    new = [File(name=upload.name or "file", size=upload.size, digest=compute_digest(upload)) for upload in uploads]
    # Only the very same file is dropped from those kept: phones call every photo image.jpg.
    sent_again = {file.key for file in new}
    kept = [file for file in kept if file.key not in sent_again]
    old = [File(name=file.name, size=file.size, digest=file.digest, content=file.content.name) for file in kept]
    if pending is None and seat.phase(now) is not Phase.SUBMITTING:
        pending = get_matching_pending(seat, version_digest(text, old + new), now)
    if pending is None:
        require_open(seat, now)
    require_within_limits(text, old + new)
    for file, upload in zip(new, uploads, strict=True):
        require_unpackable(file.name, content_of(upload))
    draft_files = [file for file in kept if file.pk is None]
    plain = _read_plain_contents(new, uploads, draft_files)
    is_recorded = False
    try:
        # Files are written first, so that a slow disk does not hold the database's lock.
        for file, upload in zip(new, uploads, strict=True):
            file.content.save("upload", upload, save=False)
        version, is_recorded = _version_add(seat, text, old + new, draft_files, plain, pending, if_replaced, now)
    except Refused, OSError:
        _discard(new)
        raise
    if not is_recorded:
        _discard(new)
    return version


def version_digest(text: str, files: Sequence[FileMetadata]) -> str:
    content = [text, sorted(f"{file.digest}:{file.name}" for file in files)]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def get_matching_pending(seat: Seat, digest: str, now: datetime) -> PendingSubmission | None:
    """The student's active pending submission, if it has this `digest`: repeating it must not make it late."""
    pending = get_active_pending(seat, now)
    return pending if pending and pending.digest == digest else None


def _read_plain_contents(
    new: Sequence[File], uploads: Sequence[Upload[bytes]], draft_files: Sequence[File]
) -> dict[str, bytes]:
    for file in draft_files:
        if not default_storage.exists(file.content.name or ""):  # as after restoring a backup that lacks it
            message = _("“%(name)s” is no longer stored. Remove it, then attach it again.")
            raise Invalid(message % {"name": file.name}, field="uploads")
    try:
        return plain_contents([*new, *draft_files], [*uploads, *(file.content for file in draft_files)])
    finally:
        for file in draft_files:
            file.content.close()


@transaction.atomic
def _version_add(
    seat: Seat,
    text: str,
    files: Sequence[File],
    draft_files: Sequence[File],
    plain: Mapping[str, bytes],
    pending: PendingSubmission | None,
    if_replaced: ReplacementHandler,
    now: datetime,
) -> tuple[Version, bool]:
    """Returns the current version, and whether it is new."""
    received_at, is_late = now, seat.phase(now) is not Phase.SUBMITTING
    if pending:
        member_lock(seat.member)
        require_completable(seat, pending, now)
        received_at, is_late = pending.received_at, pending.is_late
    team = team_for(seat)
    submission = own_work(seat) or Submission.objects.create(assignment=seat.assignment, team=team)
    previous, digest = submission.current, version_digest(text, files)
    if previous and previous.digest == digest:
        _resolve_earlier_pending(seat, team, digest, received_at)
        return previous, False
    if pending:
        _require_not_superseded(seat, pending, previous)
    elif previous:
        _require_unchanged_since(seat, previous, received_at)
    require_replaceable(seat, previous, is_late=is_late)
    _claim_draft_files(seat, draft_files)
    _resolve_earlier_pending(seat, team, digest, received_at)
    number = previous.number + 1 if previous else 1
    version = submission.versions.create(
        number=number, text=text, digest=digest, sent_by=seat.member, received_at=received_at, is_late=is_late
    )
    for position, file in enumerate(files, 1):
        file.version, file.position = version, position
    copies_request(seat, version, files, plain)
    File.objects.bulk_create(files)
    if previous:
        # Lock its reviews before the submission, as a reviewer who hands one in does, so that neither deadlocks.
        list(submission.reviews.select_for_update(no_key=True).order_by("pk").values("pk"))
    submission.current, submission.in_pool = version, True
    submission.save(update_fields=["current", "in_pool"])
    if previous:
        if_replaced(version)
    return version, True


def require_replaceable(seat: Seat, previous: Version | None, *, is_late: bool) -> None:
    if previous and is_late:
        raise _too_late(seat, _("Your earlier work stands: only an extension lets you replace it."))
    # A request that began in time can end just after the deadline. It must not be a way to read first and write after.
    if has_seen_other_work(seat):
        raise Refused(_("You or a team-mate have begun reviewing, so your work can no longer change."))
    if is_late and has_seen_answers(seat):
        raise _too_late(
            seat, _("You or a team-mate had access to the model answer or practice samples, so you need an extension.")
        )
    if previous and previous.number >= MAX_VERSIONS:
        message = _("Work can be handed in %(most)s times at most. Your last version stands.")
        raise Refused(message % {"most": MAX_VERSIONS})


def _require_unchanged_since(seat: Seat, previous: Version, received_at: datetime) -> None:
    """A slow upload counts from its first byte, but must not undo what happened while it was arriving."""
    now = timezone.now()
    if received_at < previous.received_at <= now:  # a time after `now` predates a clock change
        raise Refused(str(SUPERSEDED))
    _require_not_published_since(seat, received_at, now)


def _require_not_published_since(seat: Seat, received_at: datetime, now: datetime) -> None:
    """A first version is still accepted: it alters no published grade, and staff can grade it and publish again."""
    published_at = seat.assignment.published_at
    if published_at and published_at >= received_at and seat.phase(now) is Phase.PUBLISHED and has_work(seat):
        raise Refused(_("Grades were published before the files arrived."))


def require_completable(seat: Seat, pending: PendingSubmission, now: datetime) -> None:
    """Check for changes since `pending.received_at` that prevent the version from being created."""
    if seat.course.archived_at:
        raise Refused(_("The course was archived before the files arrived."))
    if seat.member.dropped_at:
        raise Refused(_("You left the course before the files arrived."))
    if get_team_id(seat) != pending.team_id:
        raise Refused(_("Your team changed before the files arrived."))
    _require_not_published_since(seat, pending.received_at, now)


def _require_not_superseded(seat: Seat, pending: PendingSubmission, previous: Version | None) -> None:
    """`pending` was read before the lock was taken, so it may since have been cancelled or replaced."""
    latest = get_pending(seat)
    is_current = latest and latest.digest == pending.digest and latest.state == PendingSubmission.State.PENDING
    if not is_current or (previous and previous.received_at > pending.received_at):
        raise Refused(str(SUPERSEDED))


def _resolve_earlier_pending(seat: Seat, team: Team, digest: str, received_at: datetime) -> None:
    """End the team's pending submissions up to `received_at`, and clear the student's own earlier failure."""
    states = PendingSubmission.State
    is_affected = Q(student=seat.member) | Q(team=team, state=states.PENDING)
    is_earlier = Q(received_at__lte=received_at) | Q(digest=digest)
    for pending in PendingSubmission.objects.filter(is_affected, is_earlier, assignment=seat.assignment):
        row = PendingSubmission.objects.filter(pk=pending.pk)
        if pending.digest == digest:
            row.update(state=states.COMPLETED, error="", text="")
        elif pending.student_id == seat.member.pk:
            row.delete()
        else:
            row.update(state=states.FAILED, error=str(SUPERSEDED), text="")


def _claim_draft_files(seat: Seat, draft_files: Sequence[File]) -> None:
    """Delete their `DraftUpload` rows, which transfers the stored content to the new version."""
    if not draft_files:
        return
    uploads = get_draft_uploads(seat).filter(content__in=[file.content.name for file in draft_files])
    if len(uploads.select_for_update()) < len(draft_files):
        raise Refused(_("The files in your draft changed in another tab or on another device. Try again."))
    uploads.delete()


def require_open(seat: Seat, now: datetime) -> None:
    phase = seat.phase(now)
    if phase is Phase.UPCOMING:
        raise Refused(_("This assignment has not opened yet."))
    if phase is not Phase.SUBMITTING and not seat.schedule.is_in_late_window(now):
        raise _too_late(seat, _("Any earlier version stands."))


def _too_late(seat: Seat, outcome: str) -> Refused:
    due = deadline(seat.schedule.submissions_due_at, seat.course.time_zone)
    passed = _("The deadline, %(due)s, has passed, so this was not handed in.") % {"due": due}
    return Refused(f"{passed} {outcome}")


def compute_digest(upload: Upload[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in upload.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def _discard(files: Sequence[File]) -> None:
    for file in files:
        file.content.delete(save=False)
