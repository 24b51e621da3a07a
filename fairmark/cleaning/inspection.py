"""A quick look at a file's headers, for refusing at upload what is past a limit."""

from contextlib import suppress

from fairmark.cleaning.archives import compressed, zips
from fairmark.cleaning.kinds import Kind, kind_of
from fairmark.cleaning.limits import MEGABYTE, Budget, require_shallow
from fairmark.cleaning.pictures import FAULTS, PICTURES

_WORTH_OPENING = (".zip", ".png", ".gif", ".webp", ".tif", ".tiff")
_MOST_OPENED = 20 * MEGABYTE


def inspect(data: bytes) -> None:
    """Raise `TooLarge` if that is quickly seen. What this misses, the cleaning finds; damage is also left to it."""
    budget, opened, waiting = Budget(), 0, [(data, 1)]
    while waiting:
        data, level = waiting.pop()
        kind = kind_of(data)
        with suppress(*FAULTS, *zips.FAULTS, OSError):
            if kind in PICTURES:
                PICTURES[kind].require_small(data)
            elif kind is Kind.COMPRESSED:
                compressed.require_small(data, budget)
            elif kind is Kind.ZIP:
                require_shallow(archives=level)
                archive = zips.open_within(data, budget)
                for entry in filter(zips.is_work, archive.infolist()):
                    cost = max(entry.file_size, entry.compress_size)
                    is_cheap = entry.compress_type in zips.PLAIN_METHODS and opened + cost <= _MOST_OPENED
                    if is_cheap and entry.filename.lower().endswith(_WORTH_OPENING):
                        opened += cost
                        waiting.append((zips.content(archive, entry), level + 1))
