"""How much one uploaded file may unpack to."""

from fairmark.language import gettext as _

MEGABYTE = 1024**2
MAX_UNPACKED_MEGABYTES = 250
MAX_MEMBERS = 10_000
MAX_LISTED = 100_000  # in a zip, with the clutter, which is never unpacked
MAX_ARCHIVE_DEPTH = 3  # a zip in a zip in a zip
MAX_DEPTH = 8  # of anything inside anything, such as a photo in a sheet in a report in a zip
MAX_MEGAPIXELS = 200
MAX_SECONDS = 120
MAX_MEMORY_MEGABYTES = 2048


class TooLarge(Exception):
    """Whoever finds a limit passed does not know what the upload is called, so the sentence is filled in later."""

    def __init__(self, sentence: str, **figures: int) -> None:
        super().__init__(sentence)
        self.figures = {key: f"{figure:,}" for key, figure in figures.items()}

    def said_of(self, name: str) -> str:
        return str(self) % {"name": name, **self.figures}


class Budget:
    """Counts what one upload has unpacked to, at every depth together."""

    def __init__(self) -> None:
        self.members = 0
        self.size = 0

    def has_room_for(self, size: int) -> bool:
        return self.size + size <= MAX_UNPACKED_MEGABYTES * MEGABYTE

    def spend(self, *, members: int = 0, size: int = 0) -> None:
        self.members += members
        self.size += size
        if self.members > MAX_MEMBERS:
            raise TooLarge(
                _("“%(name)s” holds more than %(most)s files, which is the limit. Leave out data and build folders."),
                most=MAX_MEMBERS,
            )
        if not self.has_room_for(0):
            raise TooLarge(
                _("“%(name)s” unpacks to more than %(most)s MB, which is the limit. Leave out the largest files."),
                most=MAX_UNPACKED_MEGABYTES,
            )


def require_shallow(*, archives: int, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise TooLarge(
            _("“%(name)s” has files inside files more than %(most)s deep. Hand in the inner ones separately."),
            most=MAX_DEPTH,
        )
    if archives > MAX_ARCHIVE_DEPTH:
        raise TooLarge(
            _("“%(name)s” has archives inside archives more than %(most)s deep. Unpack the inner ones first."),
            most=MAX_ARCHIVE_DEPTH,
        )


def require_few_pixels(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1_000_000:
        raise TooLarge(
            _(
                "“%(name)s” has a picture of %(width)s × %(height)s pixels. "
                "The limit is %(most)s megapixels: make it smaller."
            ),
            width=width,
            height=height,
            most=MAX_MEGAPIXELS,
        )
