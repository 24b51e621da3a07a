"""Identify a file by its size, SHA-256 digest and name, before or after its content has been uploaded."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid

MAX_NAME_LENGTH = 255
# Phones name every photo image.jpg, so images that share a name do not replace each other.
IMAGE_NAME_PATTERN = r"\.(avif|bmp|gif|heic|heif|jpe?g|png|tiff?|webp)$"
_REFERENCE_PATTERN = re.compile(r"([0-9]{1,15}):([0-9a-f]{64}):(.+)", re.DOTALL)


class FileMetadata(Protocol):
    @property
    def size(self) -> int: ...
    @property
    def digest(self) -> str: ...
    @property
    def name(self) -> str: ...


@dataclass(frozen=True)
class FileReference:
    size: int
    digest: str
    name: str

    def __str__(self) -> str:
        return f"{self.size}:{self.digest}:{self.name}"

    @classmethod
    def parse(cls, serialized: str) -> Self:
        """Parse `SIZE:SHA256:NAME`. As in a multipart upload, the name loses directories and control characters."""
        match = _REFERENCE_PATTERN.fullmatch(serialized)
        if match is None:
            raise Invalid(_("A file reference must be SIZE:SHA256:NAME, with the digest in lowercase hexadecimal."))
        name = "".join(filter(str.isprintable, re.split(r"[/\\]", match[3])[-1]))[-MAX_NAME_LENGTH:]
        return cls(int(match[1]), match[2], name if name.strip(".") else "file")

    @classmethod
    def from_file(cls, file: FileMetadata) -> Self:
        return cls(file.size, file.digest, file.name)


def is_replaced_by(earlier: FileMetadata, later: FileMetadata) -> bool:
    if earlier.name != later.name:
        return False
    return earlier.digest == later.digest or not re.search(IMAGE_NAME_PATTERN, earlier.name, re.IGNORECASE)


def exclude_replaced(references: Sequence[FileReference]) -> list[FileReference]:
    """Return the `references` that no later one replaces."""
    return [
        reference
        for index, reference in enumerate(references)
        if not any(is_replaced_by(reference, later) for later in references[index + 1 :])
    ]
