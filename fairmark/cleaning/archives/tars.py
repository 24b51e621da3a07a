import io
import stat
import tarfile

from fairmark.cleaning.archives.members import Member, Sort, relative, tidy
from fairmark.cleaning.limits import Budget
from fairmark.cleaning.place import Place

_TIME = 315_532_800  # 1980, as in a zip: tar complains of a time of zero


def clean(data: bytes, place: Place) -> bytes:
    if place.depth:
        place.report.budget.spend(size=-len(data))  # it was counted when it was unpacked, and its members now are
    return _pack(tidy(_unpack(data, place.report.budget), place))


def _unpack(data: bytes, budget: Budget) -> list[Member]:
    members: dict[str, Member] = {}
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:", encoding="utf-8") as archive:
        for entry in archive:
            budget.spend(members=1, size=max(entry.size, 0))
            path, is_executable = relative(entry.name), bool(entry.mode & stat.S_IXUSR)
            if entry.isdir():
                members[path] = Member(path, sort=Sort.FOLDER)
            elif entry.issym():
                members[path] = Member(path, entry.linkname.encode(errors="replace"), Sort.LINK)
            elif entry.islnk():  # becomes a file of its own, since its twin may be renamed or left out
                twin = members[relative(entry.linkname)]
                budget.spend(size=len(twin.content))
                members[path] = Member(path, twin.content, twin.sort, is_executable)
            elif stream := archive.extractfile(entry):
                members[path] = Member(path, stream.read(), Sort.FILE, is_executable)
    return list(members.values())


def _pack(members: list[Member]) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", encoding="utf-8") as archive:
        for member in members:
            entry = tarfile.TarInfo(member.path)
            entry.mode, entry.mtime = member.mode, _TIME
            if member.sort is Sort.FOLDER:
                entry.type = tarfile.DIRTYPE
            elif member.sort is Sort.LINK:
                entry.type, entry.linkname = tarfile.SYMTYPE, member.content.decode()
            else:
                entry.size = len(member.content)
            archive.addfile(entry, io.BytesIO(member.content))
    return out.getvalue()
