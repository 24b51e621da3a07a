"""Renderings, kept on disk once made. Any of them can be deleted at any time."""

import hashlib
import shutil
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings

from fairmark.language import LOCALE
from fairmark.practice.models import Sample
from fairmark.submissions.models import Version
from fairmark.viewer.rendering.isolation import fulfil_apart
from fairmark.viewer.rendering.orders import fulfil
from fairmark.viewer.rendering.types import Order

EDITION = 2  # raise it when a renderer's output changes
KEPT_FOR = timedelta(days=14)


@dataclass(frozen=True)
class Source:
    """Something to render."""

    folder: str  # one for each version or sample, so that its renderings can be erased
    key: str  # differs whenever the content does
    read: Callable[[], bytes]
    is_plain: bool = False  # a short text that no parser reads, and that so needs no process

    def kept(self, order: Order) -> bytes | None:
        try:
            return self._path(order).read_bytes()
        except FileNotFoundError:
            return None

    def fulfil(self, order: Order, *others: Order) -> bytes:
        """If it takes a process, that also makes those of the `others` that are not kept yet."""
        if (found := self.kept(order)) is not None:
            return found
        if self.is_plain:
            answers = {order: fulfil(order, self.read())}
        else:
            answers = fulfil_apart([order, *(one for one in others if not self._path(one).exists())], self.read)
        for answered, made in answers.items():
            with suppress(OSError):  # on a full disk it is rendered again for each request
                self._keep(answered, made)
        return answers[order]

    def _keep(self, order: Order, made: bytes) -> None:
        path = self._path(order)
        _root().mkdir(mode=0o700, exist_ok=True)
        path.parent.mkdir(exist_ok=True)
        unfinished = path.with_name(uuid.uuid4().hex)
        unfinished.write_bytes(made)
        unfinished.replace(path)

    def _path(self, order: Order) -> Path:
        name = hashlib.sha256(repr((EDITION, LOCALE, self.key, order)).encode()).hexdigest()
        return _root().joinpath(self.folder, name)


def version_folder(version_id: int) -> str:
    return f"version-{version_id}"


def sample_folder(sample_id: int) -> str:
    return f"sample-{sample_id}"


def renderings_discard(folders: Iterable[str]) -> None:
    for folder in folders:
        with suppress(FileNotFoundError):
            shutil.rmtree(_root() / folder)


def renderings_expire(*, now: datetime) -> None:
    """Discard the old, and those of work that was erased through another host, which cannot reach this folder."""
    oldest, folders = (now - KEPT_FOR).timestamp(), list(_root().glob("*-[0-9]*"))
    recent = {folder.name for folder in folders if folder.stat().st_mtime >= oldest}
    ids = [name.partition("-")[2] for name in recent]
    # Erasing a version empties it, and with it its digest.
    versions = Version.objects.exclude(digest="").only("pk").in_bulk(ids)
    live = {*map(version_folder, versions), *map(sample_folder, Sample.objects.only("pk").in_bulk(ids))}
    renderings_discard({folder.name for folder in folders} - (recent & live))


def _root() -> Path:
    return Path(settings.DATA_DIR) / "renderings"
