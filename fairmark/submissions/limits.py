"""How much a student can hand in."""

from collections.abc import Sequence
from math import ceil

from django.utils.functional import lazy
from django.utils.translation import gettext as _

from fairmark.cleaning.inspection import inspect
from fairmark.cleaning.limits import MEGABYTE, TooLarge
from fairmark.common.errors import Invalid
from fairmark.submissions.references import FileMetadata

MAX_FILES = 20
MAX_MEGABYTES = 50  # of all files together
MAX_CHARACTERS = 100_000
MAX_VERSIONS = 100
# A draft can hold a whole submission and a replacement for each of its files.
MAX_DRAFT_FILES = 2 * MAX_FILES
MAX_DRAFT_MEGABYTES = 2 * MAX_MEGABYTES
MIN_CHUNK_BYTES = 64 * 1024  # except for the last chunk; bounds the number of stored chunks
MAX_CHUNK_BYTES = 8 * MEGABYTE


def _file_limits() -> str:
    return _("Up to %(files)s files, %(megabytes)s MB in all.") % {"files": MAX_FILES, "megabytes": MAX_MEGABYTES}


FILE_LIMITS = lazy(_file_limits, str)()


def require_within_limits(text: str, files: Sequence[FileMetadata]) -> None:
    if not text.strip() and not files:
        raise Invalid(_("Write something or attach a file."))
    if len(text) > MAX_CHARACTERS:
        message = _("The text has %(count)s characters. The limit is %(most)s.")
        raise Invalid(message % {"count": f"{len(text):,}", "most": f"{MAX_CHARACTERS:,}"}, field="text")
    if len(files) > MAX_FILES:
        message = _("That makes %(count)s files. The limit is %(most)s: put them in a zip.")
        raise Invalid(message % {"count": len(files), "most": MAX_FILES}, field="uploads")
    megabytes = ceil(sum(file.size for file in files) / MEGABYTE)
    if megabytes > MAX_MEGABYTES:
        message = _("The files come to %(size)s MB. The limit is %(most)s MB.")
        raise Invalid(message % {"size": megabytes, "most": MAX_MEGABYTES}, field="uploads")
    for file in files:
        if not file.size:
            message = _("“%(name)s” is empty. Check that it was saved, then attach it again.")
            raise Invalid(message % {"name": file.name}, field="uploads")


def require_draft_capacity(files: Sequence[FileMetadata]) -> None:
    if len(files) > MAX_DRAFT_FILES or sum(file.size for file in files) > MAX_DRAFT_MEGABYTES * MEGABYTE:
        message = _("A draft holds up to %(files)s files and %(megabytes)s MB. Remove a file, then try again.")
        raise Invalid(message % {"files": MAX_DRAFT_FILES, "megabytes": MAX_DRAFT_MEGABYTES}, field="uploads")


def require_valid_chunk(size: int, *, remaining_size: int) -> None:
    min_size, max_size = min(MIN_CHUNK_BYTES, remaining_size), min(MAX_CHUNK_BYTES, remaining_size)
    if not min_size <= size <= max_size:
        message = _("This chunk must have between %(min_size)s and %(max_size)s bytes; got %(size)s.")
        raise Invalid(message % {"min_size": min_size, "max_size": max_size, "size": size}, field="chunk")


def require_unpackable(name: str, content: bytes) -> None:
    """Refuse at once what the cleaning would have to withhold for its size, while the student can still act."""
    try:
        inspect(content)
    except TooLarge as excess:
        raise Invalid(excess.said_of(name), field="uploads") from None
