"""A piece of work as each kind of reader gets it. A `Work` holds nothing that its reader may not see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet
from django.http import Http404
from django.urls import reverse
from django.utils.crypto import salted_hmac

from fairmark.common.query_cache import cached_lookup
from fairmark.courses.policy import Seat
from fairmark.courses.schedule import Phase
from fairmark.practice.models import Sample
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import reviewed_version
from fairmark.submissions.downloads import reviewer_file
from fairmark.submissions.models import Copy, File, Version
from fairmark.viewer.models import LineComment
from fairmark.viewer.parts import Part, Withholding, file_part, stored, typed_parts
from fairmark.viewer.selectors import comments_for_staff
from fairmark.viewer.store import sample_folder, version_folder

COMMENTING_STATES = (Review.State.OPEN, Review.State.SUBMITTED)


@dataclass(frozen=True)
class Work:
    url: str  # serves its parts and pictures
    parts: Sequence[Part]
    comments: Sequence[LineComment] = ()
    comment_url: str = ""  # if the reader can comment now

    @property
    def secret(self) -> str:
        """The browser encrypts unsaved comments with it, against a shared computer's next user."""
        return salted_hmac("line comments", self.comment_url, algorithm="sha256").hexdigest()

    def part(self, position: int) -> Part:
        for part in self.parts:
            if part.position == position:
                return part
        raise Http404


def work_of_review(seat: Seat, review: Review, now: datetime) -> Work:
    is_open = seat.phase(now) is Phase.REVIEWING and not seat.course.archived_at
    can_comment = is_open and review.state in COMMENTING_STATES
    return Work(
        reverse("review-work", args=[review.pk]),
        _anonymous_parts(
            reviewed_version(review), lambda file: reverse("reviewed-file", args=[review.pk, file.position])
        ),
        _comments_of(review),
        reverse("line-comment", args=[review.pk]) if can_comment else "",
    )


def work_of_author(seat: Seat, version: Version, url: str, comments: Sequence[LineComment] = ()) -> Work:
    parts = _anonymous_parts(version, lambda file: reverse("copy-file", args=[seat.assignment.pk, file.pk]))
    return Work(url, parts, comments)


def work_for_staff(seat: Seat, version: Version, *, with_comments: bool) -> Work:
    """The reviewers' copy, where the comments are, under the original's name and with the original to download."""
    folder = version_folder(version.pk)
    parts = typed_parts(folder, version.text) + [_part_for_staff(seat, folder, file) for file in version.files.all()]
    url = reverse("version-comments" if with_comments else "version-work", args=[seat.assignment.pk, version.pk])
    return Work(url, parts, comments_for_staff(version) if with_comments else ())


def work_of_sample(seat: Seat, sample: Sample) -> Work:
    folder, where = sample_folder(sample.pk), [seat.assignment.pk, sample.pk]
    parts = typed_parts(folder, sample.text)
    if sample.file:
        name, download = sample.file_name, reverse("sample-file", args=where)
        parts.append(Part(1, name, name, stored(folder, sample.file), download=download))
    return Work(reverse("sample-work", args=where), parts)


def _part_for_staff(seat: Seat, folder: str, file: File) -> Part:
    copy, where = reviewer_file(file), [seat.assignment.pk, file.pk]
    withholding = None
    if copy.state == Copy.State.WITHHELD:
        release_url = reverse("release-file", args=where) if seat.member.is_instructor else ""
        withholding = Withholding(file.copy.warnings, release_url)
    source = file_part(folder, copy, "").source or stored(folder, file.content)
    original = reverse("original-file", args=where)
    return Part(file.position, file.name, copy.name, source, size=file.size, download=original, withholding=withholding)


def _anonymous_parts(version: Version, download: Callable[[File], str]) -> list[Part]:
    folder = version_folder(version.pk)
    files = [file_part(folder, reviewer_file(file), download(file)) for file in version.file_list]
    return typed_parts(folder, version.text) + files


@cached_lookup
def _comments_of(review: Review) -> QuerySet[LineComment]:
    return LineComment.objects.filter(review=review)
