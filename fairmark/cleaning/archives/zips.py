import io
import stat
import zipfile
import zlib
from contextlib import suppress

from fairmark.cleaning.archives.clutter import clutter_in
from fairmark.cleaning.archives.members import Member, Sort, relative
from fairmark.cleaning.limits import MAX_LISTED, Budget
from fairmark.cleaning.names import Names
from fairmark.cleaning.place import Locked
from fairmark.cleaning.report import Report

FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
PLAIN_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_IS_ENCRYPTED, _IS_UTF8 = 0x1, 0x800
_CODE_PAGES = ("utf-8", "cp437", "cp850", "cp852", "cp857", "cp866", "gbk", "cp932", "cp949")  # macOS uses the first
_TYPES = {Sort.FILE: stat.S_IFREG, Sort.FOLDER: stat.S_IFDIR, Sort.LINK: stat.S_IFLNK}


def open_within(data: bytes, budget: Budget) -> zipfile.ZipFile:
    # Counting the entries' signatures is instant, while reading a million entries is not.
    if (listed := data.count(b"PK\x01\x02")) > MAX_LISTED:
        budget.spend(members=listed)
    archive = zipfile.ZipFile(io.BytesIO(data))
    for entry in filter(is_work, archive.infolist()):
        budget.spend(members=1, size=entry.file_size)
    return archive


def is_work(entry: zipfile.ZipInfo) -> bool:
    return not clutter_in(relative(entry.filename))


def content(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)  # no more than was counted, and far enough to reach the checksum


def unpack(data: bytes, report: Report) -> list[Member]:
    """Clutter comes without its content."""
    archive = open_within(data, report.budget)
    if any(entry.flag_bits & _IS_ENCRYPTED for entry in archive.infolist()):
        raise Locked
    code_page = _code_page(archive, report.names)
    return [_member(one, content(archive, one) if is_work(one) else b"", code_page) for one in archive.infolist()]


def pack(members: list[Member]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for member in members:
            is_folder = member.sort is Sort.FOLDER
            entry = zipfile.ZipInfo(f"{member.path}/" if is_folder else member.path)
            entry.external_attr = (_TYPES[member.sort] | member.mode) << 16
            entry.compress_type = zipfile.ZIP_DEFLATED if member.is_compressed and not is_folder else zipfile.ZIP_STORED
            archive.writestr(entry, member.content)
    return out.getvalue()


def _code_page(archive: zipfile.ZipFile, names: Names) -> str:
    """Windows writes paths in its own language's code page and does not say which. An author's name shows it."""
    unmarked = (entry.filename for entry in archive.infolist() if not entry.flag_bits & _IS_UTF8)
    paths = "\n".join(path for path in unmarked if not path.isascii()).encode("cp437", "replace")
    return max(_CODE_PAGES, key=lambda page: bool(names.found_in_path(paths.decode(page, "replace"))))


def _member(entry: zipfile.ZipInfo, data: bytes, code_page: str) -> Member:
    name, mode = entry.filename, entry.external_attr >> 16
    if not entry.flag_bits & _IS_UTF8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode(code_page)
    sort = Sort.FOLDER if name.endswith(("/", "\\")) else Sort.LINK if stat.S_ISLNK(mode) else Sort.FILE
    return Member(relative(name), data, sort, bool(mode & stat.S_IXUSR), entry.compress_type != zipfile.ZIP_STORED)
