"""A zip is a document of Office or LibreOffice, or else an archive."""

from fairmark.cleaning.archives import zips
from fairmark.cleaning.archives.clutter import clutter_in
from fairmark.cleaning.archives.members import tidy
from fairmark.cleaning.documents import office, opendocument
from fairmark.cleaning.place import Place


def clean(data: bytes, place: Place) -> bytes:
    members = zips.unpack(data, place.report)
    parts = [member for member in members if not clutter_in(member.path)]
    if office.is_package(parts):
        return zips.pack(office.clean(parts, place))
    if opendocument.is_package(parts):
        return zips.pack(opendocument.clean(parts, place))
    return zips.pack(tidy(members, place))
