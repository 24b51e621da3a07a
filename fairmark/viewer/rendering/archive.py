"""The files in a zip. Nothing is unpacked to disk."""

from zipfile import ZipFile, ZipInfo

from fairmark.language import gettext as _
from fairmark.viewer.rendering import limits
from fairmark.viewer.rendering.text import visible
from fairmark.viewer.rendering.types import CannotShow, Member, Rendering

MAX_PATH_CHARACTERS = 300


def listed(archive: ZipFile) -> list[ZipInfo]:
    """A folder's own files come before its folders."""
    files = [info for info in archive.infolist() if not info.is_dir() and "__MACOSX/" not in info.filename]
    return sorted(files, key=lambda info: (info.filename.lower().split("/")[:-1], info.filename.lower()))


def archive_rendering(archive: ZipFile) -> Rendering:
    files = listed(archive)
    if not files:
        raise CannotShow(_("This zip holds no files."))
    shown = files[: limits.MAX_LISTED_FILES]
    rest = _("These are the first %(shown)s of %(count)s files. Download the zip for the others.")
    rest %= {"shown": f"{len(shown):,}", "count": f"{len(files):,}"}
    members = [Member(visible(info.filename)[-MAX_PATH_CHARACTERS:], info.file_size) for info in shown]
    return Rendering(members=members, note=rest if len(files) > len(shown) else "")


def member_content(archive: ZipFile, info: ZipInfo) -> bytes:
    if info.flag_bits & 1:
        raise CannotShow(_("This file needs a password."))
    require_size(info.file_size, limits.MAX_FILE_BYTES)
    with archive.open(info) as stream:
        return stream.read(info.file_size)  # no further than it claims to go


def require_size(size: int, limit: int) -> None:
    if size > limit:
        raise CannotShow(_("This file is larger than the %(most)s MB that is shown here.") % {"most": limit // 1024**2})
