"""Handing out uploaded files, and the names that reviewers see them under."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from django.db.models.fields.files import FieldFile
from django.http import FileResponse
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.submissions.models import Copy, File, Version

# Only a known ending is kept: in "essay.Okoro" the ending is a name.
_ENDINGS = """
    pdf txt md rtf tex bib doc docx odt pages ppt pptx odp key xls xlsx ods numbers csv tsv epub
    png jpg jpeg gif webp heic svg bmp tif tiff psd mp3 m4a wav ogg flac mid mp4 mov webm mkv avi
    zip tar gz tgz bz2 xz 7z rar jar apk stl obj dwg dxf step blend
    py ipynb r rmd qmd jl m mlx mat sas sav dta java kt scala c h cc cpp cxx hpp cs go rs swift dart
    js jsx ts tsx html htm css php rb pl lua sh ps1 sql hs ml rkt scm lisp clj erl ex f90 asm s v sv vhd lean
    json xml yaml yml toml ini log diff patch
"""
KNOWN_ENDINGS = frozenset(f".{ending}" for ending in _ENDINGS.split())


def known_ending(name: str) -> str:
    ending = PurePosixPath(name.lower()).suffix
    if ending not in KNOWN_ENDINGS:
        return ""
    return f".tar{ending}" if name.lower().endswith(f".tar{ending}") else ending


def _neutral_name(file: File) -> str:
    stem = "submission" if file.position == 1 else f"submission-{file.position}"
    return stem + known_ending(file.name)


@dataclass(frozen=True)
class ReviewerFile:
    """All that a reviewer may know of a file. Only a ready one has a size and content."""

    position: int
    name: str
    state: Copy.State
    size: int | None
    content: FieldFile

    @property
    def absence(self) -> str:
        """Why the file cannot be had, in words for a reviewer."""
        if self.state == Copy.State.WAITING:
            return _("This file is still being made anonymous. Try again in a moment.")
        if self.state == Copy.State.WITHHELD:
            return _(
                "This file could not be made anonymous, so only staff can open it. "
                "If you cannot grade the work without it, decline the review."
            )
        return ""


def reviewer_file(file: File) -> ReviewerFile:
    return ReviewerFile(file.position, _neutral_name(file), file.copy.state, file.copy.size, file.copy.content)


def reviewer_files(version: Version) -> list[ReviewerFile]:
    return [reviewer_file(file) for file in version.files.all()]


def ready_reviewer_file(file: File) -> ReviewerFile:
    shown = reviewer_file(file)
    if shown.absence:
        raise Refused(shown.absence)
    return shown


def download(content: FieldFile, *, name: str) -> FileResponse:
    """Serve the file so that no browser shows or runs it as part of this site, whatever it holds."""
    response = FileResponse(
        content.open("rb"), as_attachment=True, filename=name, content_type="application/octet-stream"
    )
    response["Content-Security-Policy"] = "default-src 'none'; sandbox"
    return response
