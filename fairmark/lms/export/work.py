"""What students handed in, as they handed it in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from django.core.files.storage import default_storage
from django.db.models import F, Q, QuerySet

from fairmark.common.http import Row
from fairmark.courses.models import Assignment
from fairmark.reviews.exports import author_logins
from fairmark.sheets.zipping import Entry, text_entry
from fairmark.submissions.models import File, Version


def submission_rows(assignments: dict[str, Assignment]) -> Iterator[Row]:
    yield "assignment", "submission", "authors", "team", "version", "received_at", "late", "set_aside"
    for name, assignment in assignments.items():
        authors = author_logins(assignment.team_members.all())
        for pk, team, number, received_at, *flags in (
            assignment.submissions.order_by("pk")
            .values_list(
                "pk", "team__name", "current__number", "current__received_at", "current__is_late", "is_set_aside"
            )
            .iterator()
        ):
            received = received_at.isoformat(timespec="seconds")
            yield name, pk, " ".join(authors[pk]), team, number, received, *("yes" if flag else "no" for flag in flags)


def work_entries(name: str, assignment: Assignment) -> Iterator[Entry]:
    """Of each submission, the version that stands and any other that was reviewed."""
    authors = author_logins(assignment.team_members.all())
    versions = Version.objects.filter(
        Q(submission__current=F("pk")) | Q(pk__in=assignment.reviews.values("version")),
        submission__assignment=assignment,
    )
    for version, files in versions_with_files(versions):
        whose = " ".join([str(version.submission_id), *authors[version.submission_id]])
        yield from version_entries(["submissions", name, whose], version, files)


def versions_with_files(versions: QuerySet[Version]) -> Iterator[tuple[Version, list[tuple[str, str]]]]:
    """Each with its files' names, as uploaded and as stored. Texts are read a few at a time."""
    files = defaultdict(list)
    for version_id, name, stored in File.objects.filter(version__in=versions).values_list("version", "name", "content"):
        files[version_id].append((name, stored))
    for version in versions.order_by("submission_id", "number").iterator(chunk_size=50):
        yield version, files[version.pk]


def version_entries(folder: Sequence[str], version: Version, files: Sequence[tuple[str, str]]) -> Iterator[Entry]:
    here = [*folder, f"version {version.number}"]
    for name, stored in files:
        yield Entry([*here, name], _chunks(stored), is_text=False)
    if version.text:
        yield text_entry([*here, "typed text.md"], version.text)


def _chunks(stored: str) -> Iterator[bytes]:
    with default_storage.open(stored) as file:
        yield from file.chunks()
