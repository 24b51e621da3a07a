"""Detecting a file system that the host declares but has not mounted."""

import re
from pathlib import Path

DECLARED_MOUNTS = Path("/etc/fstab")
ACTIVE_MOUNTS = Path("/proc/self/mounts")


def is_unmounted(path: Path) -> bool:
    """False on a system without both tables."""
    try:
        missing_mount_points = _read_mount_points(DECLARED_MOUNTS) - _read_mount_points(ACTIVE_MOUNTS)
    except OSError:
        return False
    return any(path.resolve().is_relative_to(point.resolve()) for point in missing_mount_points - {Path("/")})


def _read_mount_points(table: Path) -> set[Path]:
    """The second field of each line, in which octal escapes stand for whitespace."""
    fields = re.findall(r"^[ \t]*[^#\s]\S*[ \t]+(/\S*)", table.read_text(errors="replace"), re.MULTILINE)
    return {Path(re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), field)) for field in fields}
