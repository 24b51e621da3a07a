"""Making the copies that reviewers get."""

from collections.abc import Callable, Mapping, Sequence
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.base import File as Upload
from django.db import transaction
from django.utils.translation import gettext as _

from fairmark.cleaning.dispatch import clean
from fairmark.cleaning.isolation import clean_apart, is_plain
from fairmark.cleaning.names import Person
from fairmark.cleaning.outcome import Cleaned
from fairmark.common.errors import Invalid, Refused
from fairmark.courses.audit import audit
from fairmark.courses.policy import Seat
from fairmark.jobs.services import job_enqueue
from fairmark.submissions.anonymity import authors_of, own_authors
from fairmark.submissions.models import Copy, File, Version

MOST_PLAIN_BYTES = 200_000  # of one hand-in. Searching them holds the database's lock for a few milliseconds.


def plain_contents(files: Sequence[File], uploads: Sequence[Upload[bytes]]) -> dict[str, bytes]:
    """The short plain texts among the uploads, by key. To search them costs less than to queue a job that would."""
    plain, room = {}, MOST_PLAIN_BYTES
    for file, upload in zip(files, uploads, strict=True):
        if file.size <= room and is_plain(content := content_of(upload)):
            plain[file.key] = content
            room -= file.size
    return plain


def copies_request(seat: Seat, version: Version, files: Sequence[File], plain: Mapping[str, bytes]) -> None:
    """Give each file of a version that is not yet current its copy, before the files are saved."""
    previous = version.submission.current
    known = {file.key: file.copy for file in previous.file_list} if previous and files else {}
    authors = own_authors(seat, version) if plain else []
    new = []
    for file in files:
        if file.key in known and known[file.key].state != Copy.State.WITHHELD:
            file.copy = known[file.key]
        else:
            file.copy = _searched(file, plain[file.key], authors) if file.key in plain else _queued()
            new.append(file.copy)
    Copy.objects.bulk_create(new)


def _searched(file: File, content: bytes, authors: Sequence[Person]) -> Copy:
    cleaned = clean(content, file.name, authors)
    if cleaned.content != content:
        return _queued()
    return Copy(content=file.content.name, size=file.size, warnings=cleaned.warnings)


def _queued() -> Copy:
    copy_id = uuid4()
    return Copy(pk=copy_id, job=job_enqueue("clean", copy_id=str(copy_id)))


@transaction.atomic
def request_name_search(versions: Sequence[Version]) -> None:
    """Search the files of `versions` for their current authors' names. Reviewers keep their copies meanwhile."""
    for copy in Copy.objects.filter(files__version__in=versions).exclude(content="").distinct():
        copy.job = job_enqueue("clean", copy_id=str(copy.pk))
        copy.save(update_fields=["job"])


def copies_vouch(files: Sequence[File]) -> None:
    """Pass unsaved files that Fairmark wrote itself, such as the demo's, as their own copies."""
    copies = Copy.objects.bulk_create(Copy(content=file.content.name, size=file.size) for file in files)
    for file, copy in zip(files, copies, strict=True):
        file.copy = copy


def copy_make(*, copy_id: str, progress: Callable[[float], None]) -> None:
    unfinished = Copy.objects.filter(pk=copy_id, job__isnull=False)
    file = File.objects.filter(copy__in=unfinished).select_related("version").first()
    if file is None:  # done already, or erased
        return
    with file.content.open("rb") as stored:
        original = stored.read()
    authors = authors_of(file.version)
    cleaned = clean_apart(original, file.name, authors)
    if file.copy.content:
        _update_warnings(file, cleaned, original)
    else:
        _store_copy(file, cleaned, original)
    if authors_of(file.version) != authors:  # the team changed while the file was being cleaned
        request_name_search([file.version])


def _update_warnings(file: File, cleaned: Cleaned, original: bytes) -> None:
    """A withheld original that staff released keeps the warning which says so."""
    is_released = file.copy.content.name == file.content.name and cleaned.content != original
    warnings = file.copy.warnings if is_released or cleaned.content is None else cleaned.warnings
    Copy.objects.filter(pk=file.copy_id, job=file.copy.job_id).update(job=None, warnings=warnings)


def _store_copy(file: File, cleaned: Cleaned, original: bytes) -> None:
    copy, is_new = Copy(), cleaned.content not in (None, original)
    if cleaned.content is not None:
        copy.size = len(cleaned.content)
        if is_new:
            copy.content.save("copy", ContentFile(cleaned.content), save=False)
        else:
            copy.content = file.content.name
    is_recorded = Copy.objects.filter(pk=file.copy_id, job__isnull=False, content="").update(
        job=None, content=copy.content.name or "", size=copy.size, warnings=cleaned.warnings, changes=cleaned.changes
    )
    if is_new and not is_recorded:
        copy.content.delete(save=False)


@transaction.atomic
def original_release(seat: Seat, file: File) -> None:
    """Let reviewers have, as it was handed in, a file that could not be cleaned."""
    if file.copy.state != Copy.State.WITHHELD:
        raise Refused(_("This file is not withheld from reviewers."))
    told = _("Your instructor gave reviewers “%(name)s” unchanged, with any name in its properties.")
    # Without its job, a retry that is under way records nothing.
    if Copy.objects.filter(pk=file.copy_id, content="").update(
        job=None, content=file.content.name, size=file.size, warnings=[told % {"name": file.name}]
    ):
        action = _("Gave reviewers a file of %(authors)s that could not be made anonymous.")
        audit(seat, action % {"authors": file.version.submission.authors})


def cleaned_upload(upload: Upload[bytes], *, field: str) -> tuple[ContentFile[bytes], list[str]]:
    """Clean a file from staff while they wait. Returns it with any warnings for them."""
    cleaned = clean_apart(content_of(upload), upload.name or "file", [])
    if cleaned.content is None:
        raise Invalid(" ".join(cleaned.warnings), field=field)
    return ContentFile(cleaned.content, name=upload.name), cleaned.warnings


def content_of(upload: Upload[bytes]) -> bytes:
    upload.seek(0)
    return upload.read()
