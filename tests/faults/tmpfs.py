"""A file system in memory that a test can fill."""

import errno
import shutil
import subprocess
from contextlib import contextmanager

SPARE_BYTES = 8 * 1024**2  # for what is written between measuring the usage and shrinking the file system


@contextmanager
def mount_tmpfs(directory):
    """Yields whether it could be mounted, which needs root. Otherwise `directory` is an ordinary one."""
    directory.mkdir(parents=True, exist_ok=True)
    command = ["mount", "-t", "tmpfs", "-o", "size=1g", "tmpfs", directory]
    is_mounted = bool(shutil.which("mount")) and subprocess.run(command, capture_output=True).returncode == 0
    try:
        yield is_mounted
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", directory], check=True)


@contextmanager
def fill_tmpfs(directory):
    assert directory.is_mount()
    resize_tmpfs(directory, shutil.disk_usage(directory).used + SPARE_BYTES)
    filler = directory / "filler"
    try:
        with filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1024**2))
    except OSError as error:
        assert error.errno == errno.ENOSPC
    try:
        yield
    finally:
        filler.unlink()
        resize_tmpfs(directory, "1g")


def resize_tmpfs(directory, size):
    subprocess.run(["mount", "-o", f"remount,size={size}", directory], check=True)
